/* What the GPU's jobs say of each ring, and the vblanks of each display, within a window. */
#pragma once

#include "measures/sched/gpu_jobs.h"
#include "measures/sched/samples.h"
#include "measures/sched/vblanks.h"

enum gpu_metric {
	GPU_QUEUE_TIME,
	GPU_RING_WAIT,
	GPU_RUN_TIME,
	GPU_TOTAL_TIME,
	GPU_METRICS
};

struct ring_measures {
	char *name;
	struct gpu_ring ring;
	int64_t jobs;	  /* with any event in the window */
	int64_t finished; /* of those, seen to end */
	int64_t timed;	  /* and of those, to start */
	int64_t busy_ns, busy_until_ns;
	struct durations samples[GPU_METRICS];
};

struct display_measures {
	struct display display;
	int64_t vblanks;
	int64_t missed; /* sequence numbers that have no event */
	struct durations intervals;
	const struct gpu_event *last;
};

/* Rings and displays are those of the whole trace, also if they do nothing in the window. */
struct gpu_measures {
	struct ring_measures *rings;
	size_t ring_count;
	int64_t observed_ns; /* the part of the window in which no events are missing */
	struct display_measures *displays; /* in the order of their CRTCs */
	size_t display_count;
	size_t stray_vblanks;
	int64_t signals; /* of fences, whether they belong to a job or not */
};
struct gpu_measures gpu_measure(const struct sched_trace *trace, struct window window);
void gpu_measures_deinit(struct gpu_measures *measures);
