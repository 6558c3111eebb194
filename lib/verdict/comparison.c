/* Which numbers meet which: the metrics of each workload, the pairs, and what is missing. */
#include "verdict/comparison.h"

#include "base/interrupt.h"
#include "base/text.h"
#include "results/manifest.h"
#include "stats/robust.h"
#include "verdict/primary.h"

#define OUTLIER_LEAST_RUNS 5
#define OUTLIER_DEVIATIONS 5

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

static int by_round(const void *round, const void *run)
{
	int64_t left = *(const int64_t *)round, right = ((const struct measured_run *)run)->round;
	return (left > right) - (left < right);
}

static const struct measured_run *run_of_round(const struct run_group *group, int64_t round)
{
	return group->run_count ? bsearch(&round, group->runs, group->run_count,
					  sizeof(*group->runs), by_round)
				: NULL;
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

/* That of most runs: one that fell back on a coarse timer leaves the others as fine as they are. */
static double usual_step(const struct metric_comparison *comparison, const struct run_group *group)
{
	AUTO_FREE double *steps = xcalloc(group->run_count + 1, sizeof(*steps));
	size_t count = 0;
	for (size_t i = 0; i < group->run_count; i++) {
		const struct metric *value = comparison_value(comparison, &group->runs[i]);
		if (value)
			steps[count++] = metric_step(value, group->runs[i].timer_step_ns);
	}
	median_sorting(steps, count);
	return steps[count / 2];
}

/* Among plain captures, a profile may lie beside each clean run: that is no run without a value. */
static size_t count_valueless(const struct metric_comparison *comparison,
			      const struct run_group *group)
{
	struct metric_comparison any = *comparison;
	any.metric.perturbed |= !group->planned;
	return group->run_count - count_values(&any, group);
}

void group_add_lack(struct strbuf *text, const char *side,
		    const struct metric_comparison *comparison, const struct run_group *group)
{
	size_t made = group->run_count + group->failed, expected = MAX(group->planned, made);
	size_t valueless = count_valueless(comparison, group);
	bool was_given_up =
		group->look_level && comparison->workload && comparison_is_hopeless(comparison);
	const char *separator = text->length ? "; " : "";
	if (group->failed) {
		strbuf_addf(text, "%s%zu of %zu runs failed on %s (%s)", separator, group->failed,
			    expected, side, group->failure);
		if (made < expected)
			strbuf_addf(text, ", and %zu more %s not made", expected - made,
				    expected - made > 1 ? "were" : "was");
	} else if (!made) {
		strbuf_addf(text, "%s%s has no runs", separator, side);
	} else if (made < group->planned && !was_given_up) {
		strbuf_addf(text, "%sonly %zu of %zu runs were made on %s", separator, made,
			    expected, side);
	} else if (valueless) {
		strbuf_addf(text, "%s%zu of %zu runs on %s have no %s", separator, valueless, made,
			    side, text_or(comparison->metric.name, "metric"));
	}
}

/* Runs that are missing may have been the slow ones, so without them nothing passes. */
static void settle_primary(struct verdict *verdict, struct metric_comparison *comparison)
{
	const struct run_group *groups = comparison->workload->groups;
	STRBUF(lack);
	group_add_lack(&lack, verdict_baseline(verdict), comparison,
		       &groups[verdict->runs.baseline]);
	group_add_lack(&lack, verdict_side(verdict, comparison->side), comparison,
		       &groups[comparison->side]);
	comparison->gate = judgement_gate(&comparison->judgement, verdict->options.fail_above_pct);
	if (comparison->unlike || comparison->other_pictures || comparison->untimed)
		comparison->gate = GATE_UNDECIDED;
	if (lack.length) {
		comparison->lack = arena_strdup(&verdict->runs.arena, strbuf_text(&lack));
		comparison->gate = MAX(comparison->gate, GATE_UNDECIDED);
		if (comparison->outcome != OUTCOME_WORSE)
			comparison->outcome = OUTCOME_INCONCLUSIVE;
	}
	verdict->gate = MAX(verdict->gate, comparison->gate);
}

/* Perturbed values count only where a side has nothing better. Says so, if one side alone has not.
 */
static const char *admit_perturbed(struct verdict *verdict, struct metric_comparison *comparison)
{
	const struct run_group *a = baseline_runs(verdict, comparison), *b = side_runs(comparison);
	comparison->metric.perturbed = false;
	size_t clean_a = count_values(comparison, a), clean_b = count_values(comparison, b);
	comparison->metric.perturbed = true;
	bool needs_a = !clean_a && count_values(comparison, a);
	bool needs_b = !clean_b && count_values(comparison, b);
	comparison->metric.perturbed = needs_a || needs_b;
	if (!comparison->metric.perturbed || (!clean_a && !clean_b))
		return NULL;
	struct runs *runs = &verdict->runs;
	return arena_printf(&runs->arena,
			    "%s was measured under profiling for %s alone, which slows that side",
			    comparison->label,
			    runs_group_name(runs, comparison->workload,
					    needs_a ? runs->baseline : comparison->side));
}

/* The one place that decides whether two sides did like work. */
static void check_work(struct verdict *verdict, struct metric_comparison *comparison,
		       const char *one_profiled)
{
	const struct metric *metric = &comparison->metric;
	const char *own =
		one_profiled ? one_profiled : comparison_unlike_amounts(verdict, comparison);
	if (own && comparison->primary)
		strlist_add(&verdict->runs.warnings, own);
	if (verdict->options.no_check || comparison->unlike)
		return;
	bool profiled =
		metric->perturbed || (comparison->primary && !metric_is(metric, FPS_METRIC));
	const char *traits =
		runs_unlike_work(&verdict->runs, comparison->workload, comparison->side, profiled);
	comparison->unlike = own ? own : traits;
	comparison->unlike_in_amounts = own && !one_profiled && !traits;
}

/* A sum of times is the timer's too, unless the user knows that the work was paced. */
static const char *find_untimed(const struct verdict *verdict,
				const struct metric_comparison *comparison)
{
	const struct metric *metric = &comparison->metric;
	if (metric_is(metric, ELAPSED_METRIC) ||
	    (metric_is_sum_of_times(metric) && !verdict->options.no_check)) {
		const char *untimed = side_runs(comparison)->untimed;
		return untimed ? untimed : baseline_runs(verdict, comparison)->untimed;
	}
	return NULL;
}

/* All but the runs and their medians. */
static void withdraw(struct judgement *judgement)
{
	judgement->change_pct = judgement->low_pct = judgement->high_pct = judgement->p = NAN;
	judgement->step_low_pct = judgement->step_high_pct = NAN;
	judgement->widening = 1;
	judgement->test = TEST_NONE;
	judgement->outcome = OUTCOME_INCONCLUSIVE;
}

/* The side that stopped first sets the look. */
static double look_level_of(const struct run_group *a, const struct run_group *b)
{
	return a->look_level && (!b->look_level || a->planned < b->planned) ? a->look_level
									    : b->look_level;
}

static void compare(struct verdict *verdict, struct metric_comparison comparison)
{
	struct runs *runs = &verdict->runs;
	const struct run_group *a = baseline_runs(verdict, &comparison),
			       *b = side_runs(&comparison);
	AUTO_FREE char *label = metric_label(&comparison.metric);
	comparison.label = arena_strdup(&runs->arena, label);
	const char *one_profiled = admit_perturbed(verdict, &comparison);
	CLEANUP(observations_deinit)
	struct observations of_a = gather(&comparison, a, runs->paired ? b : NULL);
	CLEANUP(observations_deinit)
	struct observations of_b = gather(&comparison, b, runs->paired ? a : NULL);
	if (!comparison.primary && (!of_a.count || !of_b.count))
		return;
	struct judging_rules rules = {
		.paired = runs->paired,
		.higher_is_better = comparison.metric.higher_is_better,
		.comparisons = comparison.primary ? verdict->sharing_count : 1,
		.same_within_pct = verdict->options.same_within_pct,
		.step_a = usual_step(&comparison, a),
		.step_b = usual_step(&comparison, b),
		.shares_noise = runs->paired && !runs_differ_in_board(runs, comparison.side),
		.look_level = look_level_of(a, b),
	};
	comparison.judgement = judge(of_a, of_b, rules);
	comparison.untimed = find_untimed(verdict, &comparison);
	if (comparison.untimed)
		withdraw(&comparison.judgement);
	comparison.outcome = comparison.judgement.outcome;
	if (!comparison.untimed)
		check_work(verdict, &comparison, one_profiled);
	if (comparison.unlike || comparison.other_pictures)
		comparison.outcome = OUTCOME_INCONCLUSIVE;
	if (comparison.primary)
		settle_primary(verdict, &comparison);
	if (comparison.primary)
		comparison_find_functions(verdict, &comparison);
	*ARRAY_PUSH(verdict->comparisons, verdict->count) = comparison;
}

static void flag_outliers(const struct metric_comparison *comparison, struct run_group *group)
{
	CLEANUP(observations_deinit) struct observations sample = gather(comparison, group, NULL);
	AUTO_FREE double *values = logarithms_of(sample, 0);
	if (sample.count < OUTLIER_LEAST_RUNS || !values || comparison->untimed)
		return;
	struct observations logarithms = { values, sample.count };
	double middle = median_of(logarithms), usual = median_of(sample),
	       step = usual_step(comparison, group);
	double reach = fmax(OUTLIER_DEVIATIONS * robust_deviation(logarithms),
			    pct_to_log(comparison->judgement.rules.same_within_pct));
	for (size_t i = 0; i < group->run_count; i++) {
		const struct metric *metric = comparison_value(comparison, &group->runs[i]);
		if (metric && fabs(log(metric->value) - middle) > reach &&
		    fabs(metric->value - usual) > step)
			strlist_addf(&group->runs[i].flags, "outlier: %s %s, %s from the median",
				     comparison->label,
				     quantity_text(metric->value, metric_unit(metric)).text,
				     change_text(log_to_pct(log(metric->value) - middle)).text);
	}
}

static struct error *compare_workload(struct verdict *verdict,
				      const struct compared_workload *workload)
{
	const struct runs *runs = &verdict->runs;
	CLEANUP(metric_list_deinit) struct metric_list list = { 0 };
	struct metric primary = primary_of(&list, runs, workload, verdict->options.metric);
	size_t first = verdict->count;
	for (size_t side = 0; side < runs->sides.count; side++) {
		if (side == runs->baseline)
			continue;
		const char *pictures = verdict_compare_pictures(verdict, workload, side);
		compare(verdict,
			(struct metric_comparison){ workload, side, primary, .primary = true,
						    .other_pictures = pictures });
		flag_outliers(&verdict->comparisons[verdict->count - 1], &workload->groups[side]);
		const char *unlike = verdict->comparisons[verdict->count - 1].unlike;
		for (size_t i = 0; i < list.count; i++) {
			TRY(interrupt_check());
			if (primary_goes_with(&primary, &list.items[i]))
				compare(verdict,
					(struct metric_comparison){ workload, side, list.items[i],
								    .unlike = unlike,
								    .other_pictures = pictures });
		}
	}
	flag_outliers(&verdict->comparisons[first], &workload->groups[runs->baseline]);
	return NULL;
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
	TRY(primary_check(runs, verdict->options.metric));
	verdict->primary_count = runs->workload_count * (runs->sides.count - 1);
	verdict->sharing_count =
		MAX(runs->workload_count, runs->all_workloads) * (runs->sides.count - 1);
	verdict->gate = runs->gap ? GATE_UNDECIDED : GATE_PASS;
	for (size_t i = 0; i < runs->workload_count; i++)
		TRY(compare_workload(verdict, &runs->workloads[i]));
	return NULL;
}

static bool counts_in_geomean(const struct metric_comparison *comparison, size_t side)
{
	return comparison->primary && comparison->side == side && !comparison->unlike &&
	       !comparison->other_pictures && !isnan(comparison->judgement.change_pct);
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
			mean.first = comparison;
		else if (mean.first && !metric_is(&mean.first->metric, comparison->metric.name))
			mean.first = NULL;
	}
	double change = 0, low = 0, high = 0, count = (double)mean.workloads;
	FOR_EACH_COMPARISON(comparison, verdict) {
		if (!counts_in_geomean(comparison, side))
			continue;
		const struct judgement *judgement = &comparison->judgement;
		bool inverted = !mean.first && !comparison->metric.higher_is_better;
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
