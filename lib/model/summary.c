#include "model/summary.h"

#include "model/stacks.h"

#include <string.h>

void breakdown_deinit(struct breakdown *breakdown)
{
	for (size_t i = 0; i < breakdown->count; i++)
		free(breakdown->names[i].name);
	free(breakdown->names);
}

bool breakdowns_match(const struct breakdown *a, const struct breakdown *b)
{
	return !strcmp(a->kind, b->kind) && !strcmp(a->clock, b->clock);
}

struct name_total *breakdown_add(struct breakdown *breakdown, const char *name)
{
	struct name_total *total = ARRAY_PUSH(breakdown->names, breakdown->count);
	total->name = xstrdup(name);
	return total;
}

struct summary *summary_create(void)
{
	return xcalloc(1, sizeof(struct summary));
}

void summary_destroy(struct summary *summary)
{
	if (!summary)
		return;
	for (size_t i = 0; i < summary->run_count; i++) {
		struct run_summary *run = &summary->runs[i];
		for (size_t b = 0; b < run->breakdown_count; b++)
			breakdown_deinit(&run->breakdowns[b]);
		free(run->breakdowns);
		free(run->metrics);
		free(run->losses);
		free(run->traits);
		stacks_destroy(run->stacks);
	}
	free(summary->runs);
	strlist_deinit(&summary->warnings);
	arena_deinit(&summary->arena);
	free(summary);
}

struct run_summary *summary_add_run(struct summary *summary)
{
	return ARRAY_PUSH(summary->runs, summary->run_count);
}

void run_summary_add_metric(struct run_summary *run, struct metric metric)
{
	*ARRAY_PUSH(run->metrics, run->metric_count) = metric;
}

void run_summary_add_time(struct run_summary *run, const char *name, int64_t ns)
{
	run_summary_add_metric(run, (struct metric){ name, "ns", false, (double)ns });
}

void run_summary_add_trait(struct run_summary *run, struct trait trait)
{
	*ARRAY_PUSH(run->traits, run->trait_count) = trait;
}

void run_summary_add_loss(struct run_summary *run, struct loss loss)
{
	for (struct loss *known = run->losses; known < run->losses + run->loss_count; known++) {
		if (!strcmp(known->what, loss.what)) {
			known->count += MIN(loss.count, INT64_MAX - known->count);
			return;
		}
	}
	if (loss.count)
		*ARRAY_PUSH(run->losses, run->loss_count) = loss;
}
