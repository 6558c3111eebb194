/* CPUs, threads and memory, from /proc and the kernel's clocks. One thread at a time may sample. */
#pragma once

#include <stdint.h>
#include <time.h>

/* -1 if there is no such clock. */
int64_t machine_clock_ns(clockid_t clock);

/* Offers the calling thread's full name, which is used for as long as the kernel's is its start. */
void machine_name_thread(const char *name);

/* Each records what happened since it was last called. With a @span_ns of 0, it only takes note. */
void machine_sample_cpus(int64_t now_ns, int64_t span_ns);
void machine_sample_threads(int64_t now_ns, int64_t span_ns);
void machine_sample_process(int64_t now_ns, int64_t span_ns);
