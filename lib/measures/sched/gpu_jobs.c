#include "measures/sched/gpu_jobs.h"

#include "base/strbuf.h"
#include "measures/sched/gpu_drivers.h"
#include "measures/sched/gpu_join.h"

static const char *queue_name(const struct sched_trace *trace, const struct gpu_job *job)
{
	return names_text(&trace->gpu_names, job->slot != GPU_NO_NAME ? job->slot : job->queue);
}

static const char *shared_engine(const struct sched_trace *trace, const struct gpu_job *job)
{
	return job->first->source == GPU_BY_SCHEDULER ? gpu_engine_of_queue(queue_name(trace, job))
						      : NULL;
}

static const char *plain_name(const struct sched_trace *trace, const struct gpu_job *job)
{
	const char *engine = shared_engine(trace, job);
	return engine ? engine : queue_name(trace, job);
}

/* A ring's name has its GPU's only where two have a ring of that name. */
static void assign_rings(const struct sched_trace *trace, struct gpu_jobs *jobs)
{
	CLEANUP(names_deinit) struct names plain = { 0 };
	AUTO_FREE struct owners {
		uint32_t device;
		bool are_several;
	} *owners = xcalloc(jobs->count, sizeof(*owners));
	for (struct gpu_job *job = jobs->items; job < jobs->items + jobs->count; job++) {
		const char *name = plain_name(trace, job);
		size_t known = plain.count;
		job->ring = names_intern(&plain, name, strlen(name));
		struct owners *own = &owners[job->ring];
		if (job->ring == known || own->device == GPU_NO_NAME)
			own->device = job->device;
		own->are_several |= job->device != GPU_NO_NAME && job->device != own->device;
	}

	STRBUF(name);
	size_t ring_count = 0;
	for (struct gpu_job *job = jobs->items; job < jobs->items + jobs->count; job++) {
		strbuf_truncate(&name, 0);
		if (owners[job->ring].are_several && job->device != GPU_NO_NAME)
			strbuf_addf(&name, "%s ", names_text(&trace->gpu_names, job->device));
		strbuf_adds(&name, plain_name(trace, job));
		job->ring = names_intern(&jobs->ring_names, strbuf_text(&name), name.length);
		if (job->ring == ring_count)
			*ARRAY_PUSH(jobs->rings, ring_count) =
				(struct gpu_ring){ job->first->source, shared_engine(trace, job) };
	}
}

static int compare(int64_t left, int64_t right)
{
	return (left > right) - (left < right);
}

static int by_run(const void *a, const void *b)
{
	const struct gpu_job *left = a, *right = b;
	int order = compare(left->run_ns, right->run_ns);
	return order ? order : (left->first > right->first) - (left->first < right->first);
}

static int by_queue(const struct gpu_job *left, const struct gpu_job *right)
{
	int order = compare(left->ring, right->ring);
	return order ? order : compare(left->queue, right->queue);
}

/* Of jobs that end together, one that was seen to start gets the time. */
static int by_queue_and_end(const void *a, const void *b)
{
	const struct gpu_job *left = a, *right = b;
	int order = by_queue(left, right);
	if (!order)
		order = compare(left->done_ns, right->done_ns);
	if (!order)
		order = (left->run_ns == GPU_NEVER) - (right->run_ns == GPU_NEVER);
	return order ? order : by_run(a, b);
}

static void find_starts(struct gpu_jobs *jobs)
{
	qsort(jobs->items, jobs->count, sizeof(*jobs->items), by_queue_and_end);
	int64_t free_ns = GPU_NEVER, latest_run_ns = GPU_NEVER;
	for (struct gpu_job *job = jobs->items; job < jobs->items + jobs->count; job++) {
		if (job > jobs->items && by_queue(job - 1, job))
			free_ns = latest_run_ns = GPU_NEVER;
		if (job->done_ns != GPU_NEVER && job->run_ns != GPU_NEVER) {
			job->start_ns = MAX(job->run_ns, free_ns);
			if (job->own_run_ns && job->own_run_ns < job->done_ns - job->start_ns)
				job->done_ns = job->start_ns + job->own_run_ns;
			struct gpu_ring *ring = &jobs->rings[job->ring];
			ring->out_of_order +=
				job->run_ns < latest_run_ns && !gpu_drivers[ring->source].preempts;
			latest_run_ns = MAX(latest_run_ns, job->run_ns);
		}
		free_ns = job->done_ns;
	}
}

struct gpu_jobs gpu_jobs_find(const struct sched_trace *trace)
{
	struct gpu_jobs jobs = { 0 };
	gpu_join(trace, &jobs);
	if (!jobs.count)
		return jobs;
	assign_rings(trace, &jobs);
	find_starts(&jobs);
	qsort(jobs.items, jobs.count, sizeof(*jobs.items), by_run);
	return jobs;
}

void gpu_jobs_deinit(struct gpu_jobs *jobs)
{
	free(jobs->items);
	names_deinit(&jobs->ring_names);
	free(jobs->rings);
}
