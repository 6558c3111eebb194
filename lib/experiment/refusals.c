#include "experiment/refusals.h"

#include "base/log.h"
#include "base/text.h"
#include "run/collector.h"
#include "verdict/verdict.h"

#include <inttypes.h>

static void add_names(struct strlist *names, const char *const *metrics)
{
	for (; metrics && *metrics; metrics++)
		if (!strlist_has(names, *metrics))
			strlist_add(names, *metrics);
}

/* Those that a run on @side can have. Returns whether a collector measures the work done. */
static bool list_metrics(const struct plan *plan, const struct side *side, struct strlist *names)
{
	for (size_t i = 0; i < plan->workload_count; i++) {
		const struct runner *runner = plan->workloads[i].runner;
		add_names(names, (const char *const[]){ runner->figure.metric, NULL });
		add_names(names, runner->metrics);
		const struct pass_kind *kinds[RUNNER_MAX_PASSES];
		for (size_t pass = 0, count = runner_list_passes(runner, side, kinds); pass < count;
		     pass++)
			add_names(names, kinds[pass]->metrics);
	}
	bool measures_work = false;
	for (const struct collector *const *each = side->testbed->collectors; *each; each++) {
		add_names(names, (*each)->metrics);
		measures_work |= (*each)->measures_work;
	}
	return measures_work;
}

static const char *collector_with(const char *metric)
{
	for (const struct collector *const *each = collectors; *each; each++) {
		STRLIST(metrics);
		add_names(&metrics, (*each)->metrics);
		if (strlist_has(&metrics, metric))
			return (*each)->name;
	}
	return NULL;
}

/* What follows a colon names a task or a meter, which only a run can show. */
static struct error *check_metric(const char *chosen, const struct side *side,
				  const struct strlist *known)
{
	AUTO_FREE char *name = xstrndup(chosen, strcspn(chosen, ":"));
	if (strlist_has(known, name))
		return NULL;
	/* Any command may turn out to start glmark2 or vkmark. */
	if (side->command && (!strcmp(name, SUITE_SCORE_METRIC) || !strcmp(name, SCENE_METRIC)))
		return NULL;
	struct error *err = error_new("Harvest.metric: no run on %s can have the metric \"%s\"; ",
				      side->name, chosen);
	if (collector_with(name))
		return error_append(err, "it needs -collect %s", collector_with(name));
	struct suggestion near = { .word = name };
	for (size_t i = 0; i < known->count; i++)
		suggestion_offer(&near, known->items[i]);
	AUTO_FREE char *listed = strlist_join(known, ", ");
	return near.best ? error_append(err, "did you mean %s?", near.best)
			 : error_append(err, "they have %s", listed);
}

static struct error *check_side(const struct plan *plan, const struct side *side, bool gated)
{
	const char *chosen = plan->settings.metric;
	STRLIST(known);
	bool measures_work = list_metrics(plan, side, &known);
	for (size_t i = 0; i < plan->patterns.count; i++)
		strlist_add(&known, plan->patterns.items[i].name);
	if (chosen)
		TRY(check_metric(chosen, side, &known));
	const struct profiler_config *profiler = side->testbed->profiler;
	bool is_stopped = profiler->duration_s > 0 || profiler->only_collects;
	if (!is_stopped || (chosen ? strcmp(chosen, ELAPSED_METRIC) != 0 : measures_work))
		return NULL;
	AUTO(error) *err = error_of(
		ERROR_USAGE,
		"with a duration, the elapsed time is the timer's, and says nothing of the work done. "
		"Let the command end by itself, or judge its work: -score, -collect frames, gstreamer or app, or another metric");
	if (gated)
		return TAKE(err);
	if (side == plan->sides)
		log_warning("%s", err->message);
	return NULL;
}

struct error *refusals_check_scores(const struct plan *plan)
{
	STRLIST(known);
	for (size_t i = 0; i < plan->side_count; i++)
		list_metrics(plan, &plan->sides[i], &known);
	for (size_t i = 0; i < plan->patterns.count; i++)
		if (strlist_has(&known, plan->patterns.items[i].name))
			return error_of(
				ERROR_USAGE,
				"the runs have a metric \"%s\" already: give the pattern another name",
				plan->patterns.items[i].name);
	return NULL;
}

struct error *refusals_check(const struct plan *plan, bool gated)
{
	if (plan->settings.runs > VERDICT_MAX_RUNS)
		return error_of(ERROR_USAGE,
				"runs: a verdict takes up to %d a side, and %" PRId64
				" are asked for",
				VERDICT_MAX_RUNS, plan->settings.runs);
	for (size_t i = 0; i < plan->side_count && plan->workload_count; i++)
		TRY(check_side(plan, &plan->sides[i], gated));
	/* Without a gate, the other traces are worth their runs. */
	for (size_t i = 0; i < plan->workload_count && gated; i++)
		TRY(plan_vet_local(plan, &plan->workloads[i]));
	return NULL;
}
