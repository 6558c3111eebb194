/* GPU jobs, joined from their events, and what they say of each ring; and the displays' vblanks. */
#pragma once

#include "measures/sched/samples.h"
#include "model/gpu_event.h"

#define GPU_NEVER (-1)

/* Each time may be GPU_NEVER. */
struct gpu_job {
	int64_t submit_ns, run_ns;
	int64_t start_ns; /* when the ring had finished the jobs before it */
	int64_t done_ns;
	uint32_t ring; /* among the trace's GPU names */
	uint32_t task; /* that submitted it */
	uint8_t family;
};

/* Those that reached a ring come in that order, after the others. None spans a loss of events. */
struct gpu_jobs {
	struct gpu_job *items;
	size_t count;
};
struct gpu_jobs gpu_jobs_find(const struct sched_trace *trace);
void gpu_jobs_deinit(struct gpu_jobs *jobs);

enum gpu_metric {
	GPU_QUEUE_TIME,
	GPU_RING_WAIT,
	GPU_RUN_TIME,
	GPU_TOTAL_TIME,
	GPU_METRICS
};

struct gpu_ring {
	const char *name;
	int64_t jobs, finished; /* with any event in the window; and of those, run to their end */
	int64_t busy_ns, busy_until_ns;
	struct durations samples[GPU_METRICS];
};

struct gpu_display {
	uint64_t crtc;
	int64_t vblanks;
	int64_t missed; /* sequence numbers that have no event */
	struct durations intervals;
	const struct gpu_event *last;
};

struct gpu_measures {
	struct gpu_ring *rings; /* one for each GPU name, also if it has no jobs */
	size_t ring_count;
	int64_t observed_ns; /* the part of the window in which no events are missing */
	struct gpu_display *displays;
	size_t display_count;
	int64_t signals; /* of fences, whether they belong to a job or not */
};
struct gpu_measures gpu_measure(const struct sched_trace *trace, struct window window);
void gpu_measures_deinit(struct gpu_measures *measures);
