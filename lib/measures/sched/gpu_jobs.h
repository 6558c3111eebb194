/*
 * The GPU jobs of a kernel trace, each on its ring. A ring is what does one job at a time: a queue
 * of one GPU, a slot where those work at once, or an engine where firmware shares it among queues.
 */
#pragma once

#include "model/gpu_event.h"
#include "model/sched.h"

#define GPU_NEVER (-1)

struct gpu_job {
	/* Each may be GPU_NEVER. */
	int64_t submit_ns, run_ns;
	int64_t start_ns; /* when its queue had finished the jobs before it */
	int64_t done_ns;
	uint32_t ring;
	uint32_t task; /* that submitted it */

	/* As its events have it. */
	const struct gpu_event *first;
	uint32_t queue, device,
		slot;	    /* among the trace's GPU names; the last two, or GPU_NO_NAME */
	int64_t own_run_ns; /* by the GPU's clock, where the end was told late; or 0 */
};

static inline int64_t gpu_job_first_ns(const struct gpu_job *job)
{
	return job->first->ns;
}

struct gpu_ring {
	enum gpu_source source; /* of its first job */
	bool is_shared;		/* by queues, whose run times include each other's turns */
	int64_t out_of_order;	/* jobs that finished after a later one, as on no single ring */
};

/* Those that reached a ring come in that order, after the others. None spans a loss of events. */
struct gpu_jobs {
	struct gpu_job *items;
	size_t count;
	struct names ring_names;
	struct gpu_ring *rings; /* one for each name */
};
struct gpu_jobs gpu_jobs_find(const struct sched_trace *trace);
void gpu_jobs_deinit(struct gpu_jobs *jobs);
