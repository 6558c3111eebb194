#include "experiment/supply.h"

#include "base/thread.h"

struct supply {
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

struct supply *supply_create(const struct plan *plan)
{
	struct supply *supply = xcalloc(1, sizeof(*supply));
	supply->plan = plan;
	supply->progress = progress_create("traces", true);
	supply->may_overlap = true;
	/* That would be work on the measured machine. */
	for (size_t i = 0; i < plan->station_count; i++)
		supply->may_overlap &= !device_is_local(plan->stations[i]->lease->device);
	return supply;
}

void supply_destroy(struct supply *supply)
{
	if (!supply)
		return;
	supply_wait(supply);
	trace_destroy(supply->trace);
	error_destroy(supply->err);
	progress_destroy(supply->progress);
	free(supply);
}

static void obtain(struct supply *supply)
{
	const struct plan *plan = supply->plan;
	supply->err = trace_obtain(supply->workload->entry, &plan->settings,
				   plan->options.single_board, supply->progress, &supply->trace);
}

/* Whoever needs the hash later meets any error again. */
static void hash_early(const struct trace *trace)
{
	if (trace)
		error_destroy(payload_sha256(trace->payload, &(const char *){ NULL }));
}

static void *work_ahead(void *argument)
{
	struct supply *supply = argument;
	hash_early(supply->taken);
	if (supply->workload)
		obtain(supply);
	hash_early(supply->trace);
	return NULL;
}

struct error *supply_take(struct supply *supply, const struct workload *workload,
			  const struct workload *next, struct trace **trace)
{
	if (supply->workload != workload) {
		supply->workload = workload;
		obtain(supply);
	}
	struct error *err = TAKE(supply->err);
	supply->taken = *trace = TAKE(supply->trace);
	supply->workload = supply->may_overlap ? next : NULL;
	supply->busy = supply->may_overlap;
	if (supply->busy)
		supply->thread = thread_start(work_ahead, supply);
	return err;
}

void supply_wait(struct supply *supply)
{
	if (supply->busy)
		pthread_join(supply->thread, NULL);
	supply->busy = false;
}
