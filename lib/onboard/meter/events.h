/*
 * The kernel's side of sampling: a CPU clock for each thread on each CPU, which new threads and
 * children inherit. An inherited event cannot have a ring of its own, hence one for each CPU.
 */
#pragma once

#include "onboard/meter/recording.h"

struct ring {
	int fd;
	struct perf_event_mmap_page *page; /* NULL while the CPU has none, as when it is offline */
};

struct events {
	struct perf_event_attr attr; /* what the kernel has agreed to */
	int ready_fd;		     /* readable when a ring is filling up; -1 if closed */
	int *fds;
	size_t fd_count;
	struct ring *rings;
	size_t cpu_count, ring_bytes;
};

/* They start disabled. Returns an errno or 0; events_close() is due either way. */
int events_open(struct events *events, pid_t pid, unsigned rate_hz, unsigned copy_bytes);
void events_close(struct events *events);

void events_enable(const struct events *events);

/* Moves what the rings hold to @recording. */
void events_drain(const struct events *events, struct recording *recording);
