/* Which numbers meet which: the metrics of each workload, the pairs, and what is missing. */
#include "verdict/comparison.h"

#include "base/interrupt.h"
#include "base/text.h"
#include "results/manifest.h"
#include "stats/robust.h"

#define OUTLIER_LEAST_RUNS 5
#define OUTLIER_DEVIATIONS 5
#define MAX_LISTED_METRICS 12

const struct metric *comparison_value(const struct metric_comparison *comparison,
				      const struct measured_run *run)
{
	const struct metric *value =
		comparison->metric.name ? run_find_metric(run, comparison->metric.name) : NULL;
	return value && (comparison->metric.perturbed || !value->perturbed) ? value : NULL;
}

static size_t count_values(const struct metric_comparison *comparison,
			   const struct run_group *group)
{
	size_t count = 0;
	for (size_t i = 0; i < group->run_count; i++)
		count += comparison_value(comparison, &group->runs[i]) != NULL;
	return count;
}

static const struct measured_run *run_of_round(const struct run_group *group, int64_t round)
{
	for (size_t i = 0; i < group->run_count; i++) {
		if (group->runs[i].round == round)
			return &group->runs[i];
	}
	return NULL;
}

/* With a @partner, only the rounds in which that has a value too. The caller frees the values. */
static struct observations gather(const struct metric_comparison *comparison,
				  const struct run_group *group, const struct run_group *partner)
{
	double *values = xcalloc(group->run_count + 1, sizeof(*values));
	size_t count = 0;
	for (size_t i = 0; i < group->run_count; i++) {
		const struct measured_run *run = &group->runs[i];
		const struct measured_run *other =
			partner ? run_of_round(partner, run->round) : run;
		const struct metric *value = comparison_value(comparison, run);
		if (value && other && comparison_value(comparison, other))
			values[count++] = value->value;
	}
	return (struct observations){ values, count };
}

static void observations_deinit(struct observations *sample)
{
	free((void *)sample->values);
}

static void add_lack(struct strbuf *text, const char *side,
		     const struct metric_comparison *comparison, const struct run_group *group)
{
	size_t made = group->run_count + group->failed, found = count_values(comparison, group);
	size_t expected = MAX(group->planned, made);
	const char *separator = text->length ? "; " : "";
	if (group->failed)
		strbuf_addf(text, "%s%zu of %zu runs failed on %s (%s)", separator, group->failed,
			    expected, side, group->first_failure);
	else if (!made)
		strbuf_addf(text, "%s%s has no runs", separator, side);
	else if (made < group->planned)
		strbuf_addf(text, "%sonly %zu of %zu runs were made on %s", separator, made,
			    expected, side);
	else if (!found || found < group->planned)
		strbuf_addf(text, "%s%zu of %zu runs on %s have no %s", separator, made - found,
			    made, side, text_or(comparison->metric.name, "metric"));
}

/* Runs that are missing may have been the slow ones, so without them nothing passes. */
static void settle_primary(struct verdict *verdict, struct metric_comparison *comparison)
{
	const struct run_group *groups = comparison->workload->groups;
	STRBUF(lack);
	add_lack(&lack, verdict_baseline(verdict), comparison, &groups[verdict->runs.baseline]);
	add_lack(&lack, verdict_side(verdict, comparison->side), comparison,
		 &groups[comparison->side]);
	comparison->gate = judgement_gate(&comparison->judgement, verdict->options.fail_above_pct);
	if (lack.length) {
		comparison->lack = arena_strdup(&verdict->runs.arena, strbuf_text(&lack));
		comparison->gate = MAX(comparison->gate, GATE_UNDECIDED);
		if (comparison->outcome != OUTCOME_WORSE)
			comparison->outcome = OUTCOME_INCONCLUSIVE;
	}
	verdict->gate = MAX(verdict->gate, comparison->gate);
}

/* Perturbed values count only where a side has nothing better. */
static void admit_perturbed(struct verdict *verdict, struct metric_comparison *comparison,
			    const struct run_group *a, const struct run_group *b)
{
	comparison->metric.perturbed = false;
	size_t clean_a = count_values(comparison, a), clean_b = count_values(comparison, b);
	comparison->metric.perturbed = true;
	bool needs_a = !clean_a && count_values(comparison, a);
	bool needs_b = !clean_b && count_values(comparison, b);
	comparison->metric.perturbed = needs_a || needs_b;
	if (comparison->primary && comparison->metric.perturbed && (clean_a || clean_b)) {
		struct runs *runs = &verdict->runs;
		strlist_addf(&runs->warnings,
			     "%s was measured under profiling for %s alone, which slows that side",
			     metric_title(&comparison->metric),
			     runs_group_name(runs, comparison->workload,
					     needs_a ? runs->baseline : comparison->side));
	}
}

static void compare(struct verdict *verdict, struct metric_comparison comparison)
{
	const struct run_group *a = &comparison.workload->groups[verdict->runs.baseline];
	const struct run_group *b = &comparison.workload->groups[comparison.side];
	admit_perturbed(verdict, &comparison, a, b);
	bool paired = verdict->runs.paired;
	CLEANUP(observations_deinit)
	struct observations of_a = gather(&comparison, a, paired ? b : NULL);
	CLEANUP(observations_deinit)
	struct observations of_b = gather(&comparison, b, paired ? a : NULL);
	if (!comparison.primary && (!of_a.count || !of_b.count))
		return;
	struct judging_rules rules = { paired, comparison.metric.higher_is_better,
				       comparison.primary ? verdict->primary_count : 1,
				       verdict->options.same_within_pct };
	comparison.judgement = judge(of_a, of_b, rules);
	comparison.outcome = comparison.judgement.outcome;
	if (comparison.primary)
		settle_primary(verdict, &comparison);
	*ARRAY_PUSH(verdict->comparisons, verdict->count) = comparison;
}

static void flag_outliers(const struct metric_comparison *comparison, struct run_group *group)
{
	CLEANUP(observations_deinit) struct observations sample = gather(comparison, group, NULL);
	AUTO_FREE double *values = logarithms_of(sample);
	if (sample.count < OUTLIER_LEAST_RUNS || !values)
		return;
	struct observations logarithms = { values, sample.count };
	double middle = median_of(logarithms);
	double reach = fmax(OUTLIER_DEVIATIONS * robust_deviation(logarithms),
			    pct_to_log(comparison->judgement.rules.same_within_pct));
	for (size_t i = 0; i < group->run_count; i++) {
		const struct metric *metric = comparison_value(comparison, &group->runs[i]);
		if (metric && fabs(log(metric->value) - middle) > reach)
			strlist_addf(&group->runs[i].flags, "outlier: %s %s, %s from the median",
				     metric_title(metric),
				     quantity_text(metric->value, metric_unit(metric)).text,
				     change_text(log_to_pct(log(metric->value) - middle)).text);
	}
}

/* Each metric once, in the order in which they first appear. */
struct metric_list {
	struct metric *items;
	size_t count;
	struct names index;
};

static void metric_list_deinit(struct metric_list *list)
{
	free(list->items);
	names_deinit(&list->index);
}

static void list_metrics(const struct runs *runs, const struct compared_workload *workload,
			 struct metric_list *list)
{
	for (size_t side = 0; side < runs->sides.count; side++) {
		const struct run_group *group = &workload->groups[side];
		for (size_t run = 0; run < group->run_count; run++) {
			for (size_t i = 0; i < group->runs[run].metric_count; i++) {
				const struct metric *metric = &group->runs[run].metrics[i];
				if (names_intern(&list->index, metric->name,
						 strlen(metric->name)) == list->count)
					*ARRAY_PUSH(list->items, list->count) = *metric;
			}
		}
	}
}

static struct metric choose_primary(const struct metric_list *list, const char *chosen)
{
	bool timed = !chosen && list->count && !strcmp(list->items[0].name, ELAPSED_METRIC);
	for (size_t i = 0; timed && i < list->count; i++) {
		if (list->items[i].outranks_elapsed)
			return list->items[i];
	}
	for (size_t i = 0; i < list->count; i++) {
		if (chosen ? !strcmp(list->items[i].name, chosen) : !list->items[i].of_task)
			return list->items[i];
	}
	return (struct metric){ chosen, "" };
}

static const char *task_of(const struct metric *metric)
{
	return metric->of_task ? strchr(metric->name, ':') + 1 : NULL;
}

/* Of the metrics of tasks, only those of the primary one's task are compared too. */
static bool goes_with(const struct metric *metric, const struct metric *primary)
{
	return metric->name != primary->name &&
	       (!metric->of_task ||
		(primary->of_task && !strcmp(task_of(metric), task_of(primary))));
}

static struct error *compare_workload(struct verdict *verdict,
				      const struct compared_workload *workload)
{
	const struct runs *runs = &verdict->runs;
	CLEANUP(metric_list_deinit) struct metric_list list = { 0 };
	list_metrics(runs, workload, &list);
	struct metric primary = choose_primary(&list, verdict->options.metric);
	size_t first = verdict->count;
	for (size_t side = 0; side < runs->sides.count; side++) {
		if (side == runs->baseline)
			continue;
		compare(verdict,
			(struct metric_comparison){ workload, side, primary, .primary = true });
		flag_outliers(&verdict->comparisons[verdict->count - 1], &workload->groups[side]);
		for (size_t i = 0; i < list.count; i++) {
			TRY(interrupt_check());
			if (goes_with(&list.items[i], &primary))
				compare(verdict, (struct metric_comparison){ workload, side,
									     list.items[i] });
		}
	}
	flag_outliers(&verdict->comparisons[first], &workload->groups[runs->baseline]);
	return NULL;
}

/* Fails if all metrics belong to tasks and none is @chosen, or if that lacks a known task. */
static struct error *check_task(const struct metric_list *list, const char *chosen)
{
	const char *statistic = chosen ? chosen : PRIMARY_TASK_STATISTIC;
	size_t length = strcspn(statistic, ":");
	const char *task = statistic[length] ? statistic + length + 1 : NULL;
	struct suggestion near = { .word = task };
	STRLIST(tasks);
	bool has_others = false;
	for (const struct metric *metric = list->items; metric < list->items + list->count;
	     metric++) {
		has_others |= !metric->of_task;
		if (!metric->of_task || strncmp(metric->name, statistic, length) ||
		    metric->name[length] != ':')
			continue;
		if (task)
			suggestion_offer(&near, task_of(metric));
		if (tasks.count <= MAX_LISTED_METRICS)
			strlist_add(&tasks,
				    tasks.count < MAX_LISTED_METRICS ? task_of(metric) : "...");
	}
	if (chosen ? !tasks.count : has_others || !list->count)
		return NULL;
	AUTO_FREE char *known = strlist_join(&tasks, ", ");
	if (!task)
		return error_of(
			ERROR_USAGE,
			"a verdict on kernel traces is about one task: name it, as in "
			"\"verdict task=NAME\"; %s%s",
			tasks.count ? "there are "
				    : "none has wakeups, so add metric=runtime_p99_ns or the like",
			known);
	return error_new("no run has the %.*s of a task named \"%s\"; %s%s%s", (int)length,
			 statistic, task, near.best ? "did you mean " : "there are ",
			 text_or(near.best, known), near.best ? "?" : "");
}

static struct error *check_metric(const struct runs *runs, const char *chosen)
{
	CLEANUP(metric_list_deinit) struct metric_list list = { 0 };
	for (size_t i = 0; i < runs->workload_count; i++)
		list_metrics(runs, &runs->workloads[i], &list);
	uint32_t id;
	if (chosen && names_find(&list.index, chosen, strlen(chosen), &id))
		return NULL;
	TRY(check_task(&list, chosen));
	if (!chosen)
		return NULL;
	struct suggestion near = { .word = chosen };
	STRBUF(known);
	for (size_t i = 0; i < list.count; i++) {
		suggestion_offer(&near, list.items[i].name);
		if (i <= MAX_LISTED_METRICS)
			strbuf_addf(&known, "%s%s", i ? ", " : "",
				    i < MAX_LISTED_METRICS ? list.items[i].name : "...");
	}
	if (near.best)
		return error_new("no run has the metric \"%s\"; did you mean %s?", chosen,
				 near.best);
	return list.count ? error_new("no run has the metric \"%s\"; they have %s", chosen,
				      strbuf_text(&known))
			  : NULL;
}

static struct error *check_size(struct runs *runs)
{
	for (size_t i = 0; i < runs->workload_count; i++) {
		for (size_t side = 0; side < runs->sides.count; side++) {
			size_t count = runs->workloads[i].groups[side].run_count;
			if (count > VERDICT_MAX_RUNS)
				return error_new("%s has %zu runs; a verdict takes up to %d a side",
						 runs_group_name(runs, &runs->workloads[i], side),
						 count, VERDICT_MAX_RUNS);
		}
	}
	return runs->workload_count ? NULL : error_new("%s holds no workloads", runs->origin);
}

struct error *verdict_compare(struct verdict *verdict)
{
	struct runs *runs = &verdict->runs;
	TRY(check_size(runs));
	TRY(check_metric(runs, verdict->options.metric));
	verdict->primary_count = runs->workload_count * (runs->sides.count - 1);
	verdict->gate = runs->gap ? GATE_UNDECIDED : GATE_PASS;
	for (size_t i = 0; i < runs->workload_count; i++)
		TRY(compare_workload(verdict, &runs->workloads[i]));
	return NULL;
}

static bool counts_in_geomean(const struct metric_comparison *comparison, size_t side)
{
	return comparison->primary && comparison->side == side &&
	       !isnan(comparison->judgement.change_pct);
}

/*
 * The adjusted intervals all hold at once with 95% confidence, and then so does the interval
 * between the means of their ends, however the workloads depend on each other.
 */
struct geomean verdict_geomean(const struct verdict *verdict, size_t side)
{
	struct geomean mean = { 0 };
	FOR_EACH_COMPARISON(comparison, verdict) {
		if (!counts_in_geomean(comparison, side))
			continue;
		if (!mean.workloads++)
			mean.metric = &comparison->metric;
		else if (mean.metric && strcmp(mean.metric->name, comparison->metric.name))
			mean.metric = NULL;
	}
	double change = 0, low = 0, high = 0, count = (double)mean.workloads;
	FOR_EACH_COMPARISON(comparison, verdict) {
		if (!counts_in_geomean(comparison, side))
			continue;
		const struct judgement *judgement = &comparison->judgement;
		bool inverted = !mean.metric && !comparison->metric.higher_is_better;
		change += (inverted ? -1 : 1) * pct_to_log(judgement->change_pct);
		low += inverted ? -pct_to_log(judgement->high_pct) : pct_to_log(judgement->low_pct);
		high += inverted ? -pct_to_log(judgement->low_pct)
				 : pct_to_log(judgement->high_pct);
	}
	mean.change_pct = log_to_pct(change / count);
	mean.low_pct = log_to_pct(low / count);
	mean.high_pct = log_to_pct(high / count);
	return mean;
}
