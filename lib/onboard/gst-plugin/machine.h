/* CPUs and memory, from /proc and the kernel's clocks. One thread at a time may sample. */
#pragma once

#include <stdint.h>
#include <sys/types.h>
#include <time.h>

/* -1 if there is no such clock. */
int64_t machine_clock_ns(clockid_t clock);

/* How long a thread has been ready to run without a CPU; -1 if unknown. */
int64_t machine_cpu_wait_ns(int tid);

/* The same for the calling thread, to be asked often. */
struct cpu_wait_gauge {
	int tid, fd;
	ino_t inode;
};

void cpu_wait_gauge_init(struct cpu_wait_gauge *gauge);
void cpu_wait_gauge_deinit(struct cpu_wait_gauge *gauge);
int64_t cpu_wait_gauge_read(const struct cpu_wait_gauge *gauge);

int64_t machine_resident_bytes(void);

/* Each records what happened since it was last called. With a @span_ns of 0, it only takes note. */
void machine_sample_cpus(int64_t now_ns, int64_t span_ns);
void machine_sample_process(int64_t now_ns, int64_t span_ns);
