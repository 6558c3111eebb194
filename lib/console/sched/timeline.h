/* A kernel trace as tracks of a Chrome trace. */
#pragma once

#include "model/sched.h"
#include "model/window.h"
#include "report/chrome_trace.h"

/* The tracks lie in processes from this id on, which no real process has. */
#define SCHED_FIRST_PID 5000000

struct sched_timeline_options {
	struct window window; /* its origin is subtracted from every time; 0 keeps the clock's */
	/* The threads whose states get a track. With none, all do. */
	const int32_t *tids;
	size_t tid_count;
};

struct sched_timeline {
	size_t cpu_spans, state_spans, gpu_spans;
};

/* Adds tracks: who ran on each CPU, each thread's states, each GPU ring's jobs, and vblanks. */
struct sched_timeline sched_timeline_write(const struct sched_trace *trace,
					   const struct sched_timeline_options *options,
					   struct chrome_trace *out);
