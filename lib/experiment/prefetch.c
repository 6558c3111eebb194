#include "experiment/prefetch.h"

#include "base/thread.h"

struct prefetch {
	const struct plan *plan;
	struct progress *progress;
	bool may_overlap;

	pthread_t thread;
	bool busy;
	const struct trace *taken;
	const struct workload *workload; /* whose trace, or failure, lies ready */
	struct trace *trace;
	struct error *err;
};

struct prefetch *prefetch_create(const struct plan *plan)
{
	struct prefetch *prefetch = xcalloc(1, sizeof(*prefetch));
	prefetch->plan = plan;
	prefetch->progress = progress_create("traces", true);
	prefetch->may_overlap = true;
	/* That would be work on the measured machine. */
	for (size_t i = 0; i < plan->testbed_count; i++)
		prefetch->may_overlap &= !device_is_local(plan->testbeds[i]->lease->device);
	return prefetch;
}

void prefetch_destroy(struct prefetch *prefetch)
{
	if (!prefetch)
		return;
	prefetch_wait(prefetch);
	trace_destroy(prefetch->trace);
	error_destroy(prefetch->err);
	progress_destroy(prefetch->progress);
	free(prefetch);
}

static void obtain(struct prefetch *prefetch)
{
	const struct plan *plan = prefetch->plan;
	prefetch->err = trace_obtain(prefetch->workload->entry, &plan->settings,
				     prefetch->workload->may_have_any_name, prefetch->progress,
				     &prefetch->trace);
}

/* Whoever needs the hash later meets any error again. */
static void hash_early(const struct trace *trace)
{
	if (trace)
		error_destroy(payload_sha256(trace->payload, &(const char *){ NULL }));
}

static void *work_ahead(void *argument)
{
	struct prefetch *prefetch = argument;
	hash_early(prefetch->taken);
	if (prefetch->workload)
		obtain(prefetch);
	hash_early(prefetch->trace);
	return NULL;
}

struct error *prefetch_take(struct prefetch *prefetch, const struct workload *workload,
			    const struct workload *next, struct trace **trace)
{
	if (prefetch->workload != workload) {
		prefetch->workload = workload;
		obtain(prefetch);
	}
	struct error *err = TAKE(prefetch->err);
	prefetch->taken = *trace = TAKE(prefetch->trace);
	prefetch->workload = prefetch->may_overlap ? next : NULL;
	prefetch->busy = prefetch->may_overlap;
	if (prefetch->busy)
		prefetch->thread = thread_start(work_ahead, prefetch);
	return err;
}

void prefetch_wait(struct prefetch *prefetch)
{
	if (prefetch->busy)
		pthread_join(prefetch->thread, NULL);
	prefetch->busy = false;
}
