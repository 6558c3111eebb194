/* CPUs and memory, from /proc and the kernel's clocks. One thread at a time may sample. */
#pragma once

#include <stdint.h>
#include <time.h>

/* -1 if there is no such clock. */
int64_t machine_clock_ns(clockid_t clock);

/* How long a thread, or with 0 the calling one, has been ready to run without a CPU; -1 if unknown.
 */
int64_t machine_cpu_wait_ns(int tid);

int64_t machine_resident_bytes(void);

/* Each records what happened since it was last called. With a @span_ns of 0, it only takes note. */
void machine_sample_cpus(int64_t now_ns, int64_t span_ns);
void machine_sample_process(int64_t now_ns, int64_t span_ns);
