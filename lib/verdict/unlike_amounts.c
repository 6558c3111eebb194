/*
 * A pipeline or a program with spans has no frame count that must agree, and its capture does not
 * say whether a timer ended it. Counts that are far apart still show that it did other work.
 */
#include "verdict/comparison.h"

/* Of the baseline's count. With less than the second, a total time that has not moved is most
 * likely the length of the recording. */
#define LEAST_SHARE 0.5
#define LEAST_SHARE_IN_EQUAL_TIME 0.9

static const struct breakdown_sum *find_kind(const struct run_group *group, const char *kind)
{
	for (size_t i = 0; i < group->sum_count; i++) {
		if (!strcmp(group->sums[i].total.kind, kind) && group->sums[i].total.runs)
			return &group->sums[i];
	}
	return NULL;
}

static double count_in_a_run(const struct breakdown_sum *sum, size_t name)
{
	return (double)sum->total.names[name].count / (double)sum->total.runs;
}

static double all_in_a_run(const struct breakdown_sum *sum)
{
	double count = 0;
	for (size_t name = 0; name < sum->total.count; name++)
		count += count_in_a_run(sum, name);
	return count;
}

/* More spans may be the very regression, but fewer make any total look good. */
static const char *compare_spans(struct verdict *verdict,
				 const struct metric_comparison *comparison)
{
	const struct breakdown_sum *a = find_kind(baseline_runs(verdict, comparison), "span");
	const struct breakdown_sum *b = find_kind(side_runs(comparison), "span");
	bool moved = comparison->outcome == OUTCOME_WORSE || comparison->outcome == OUTCOME_BETTER;
	if (!a || !b ||
	    all_in_a_run(b) >= all_in_a_run(a) * (moved ? LEAST_SHARE : LEAST_SHARE_IN_EQUAL_TIME))
		return NULL;
	return arena_printf(&verdict->runs.arena, "a run has %.0f spans on %s, but %.0f on %s",
			    all_in_a_run(a), verdict_baseline(verdict), all_in_a_run(b),
			    verdict_side(verdict, comparison->side));
}

/*
 * A rate holds only while buffers flow, so one that stalls keeps it. Fixed work gives both sides
 * one count, and a fixed time counts in the ratio of the rates: some element must come near either.
 */
static const char *compare_buffers(struct verdict *verdict,
				   const struct metric_comparison *comparison, double rates)
{
	const struct breakdown_sum *a = find_kind(baseline_runs(verdict, comparison), "element");
	const struct breakdown_sum *b = find_kind(side_runs(comparison), "element");

	const char *element = NULL;
	double counts[2] = { 0 };
	for (size_t in_a = 0; a && b && in_a < a->total.count; in_a++) {
		const char *name = a->total.names[in_a].name;
		uint32_t in_b;
		if (!a->total.names[in_a].count ||
		    !names_find(&b->index, name, strlen(name), &in_b))
			continue;
		double of_a = count_in_a_run(a, in_a), of_b = count_in_a_run(b, in_b);
		if (of_b >= of_a * fmin(rates, 1) * LEAST_SHARE &&
		    of_b <= of_a * fmax(rates, 1) / LEAST_SHARE)
			return NULL;
		if (of_a > counts[0]) {
			element = name;
			counts[0] = of_a;
			counts[1] = of_b;
		}
	}
	return element ? arena_printf(&verdict->runs.arena,
				      "%s handles %.0f buffers in a run on %s, but %.0f on %s",
				      element, counts[0], verdict_baseline(verdict), counts[1],
				      verdict_side(verdict, comparison->side))
		       : NULL;
}

/* Plain captures do not name their collectors, but each of those leaves times of its own kind. */
static const char *compare_tracing(struct verdict *verdict,
				   const struct metric_comparison *comparison)
{
	static const char *const kinds[] = { "task", "element", "span" };
	const struct run_group *a = baseline_runs(verdict, comparison), *b = side_runs(comparison);
	if ((a->planned && b->planned) || metric_is(&comparison->metric, FPS_METRIC))
		return NULL;
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		bool on_a = find_kind(a, kinds[i]), on_b = find_kind(b, kinds[i]);
		if (on_a != on_b)
			return arena_printf(&verdict->runs.arena,
					    "%ss were traced on %s alone, which slows that side",
					    kinds[i],
					    on_a ? verdict_baseline(verdict)
						 : verdict_side(verdict, comparison->side));
	}
	return NULL;
}

const char *comparison_unlike_amounts(struct verdict *verdict,
				      const struct metric_comparison *comparison)
{
	if (!comparison->primary || !comparison->judgement.runs_a || !comparison->judgement.runs_b)
		return NULL;
	const char *tracing = compare_tracing(verdict, comparison);
	if (tracing)
		return tracing;
	if (metric_is(&comparison->metric, SPAN_TOTAL_METRIC))
		return compare_spans(verdict, comparison);
	if (metric_is(&comparison->metric, PIPELINE_RATE_METRIC))
		return compare_buffers(verdict, comparison,
				       comparison->judgement.median_b /
					       comparison->judgement.median_a);
	return metric_is(&comparison->metric, ELAPSED_METRIC)
		       ? compare_buffers(verdict, comparison, 1)
		       : NULL;
}
