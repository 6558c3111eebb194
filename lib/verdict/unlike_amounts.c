/*
 * A pipeline or a program with spans has no frame count that must agree, and its capture does not
 * say whether a timer ended it. Counts that are far apart still show that it did other work.
 */
#include "verdict/comparison.h"

#include "stats/robust.h"

/* Of the baseline's count. With less than the second, a total time that has not moved is most
 * likely the length of the recording. */
#define LEAST_SHARE 0.5
#define LEAST_SHARE_IN_EQUAL_TIME 0.9
/* Of the time that the other side logged, where one timer ended both. Logs start a little late. */
#define LEAST_SHARE_OF_A_DURATION 0.75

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
	bool moved = outcome_is_change(comparison->outcome);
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

/* How much a log of frames covers. */
struct coverage {
	double frames, seconds;
};

/* The medians of a side's runs, and its shortest run. All is NaN if it has no logs. */
static struct coverage usual_coverage(const struct run_group *group, struct coverage *shortest)
{
	AUTO_FREE double *frames = xcalloc(group->run_count + 1, sizeof(*frames));
	AUTO_FREE double *seconds = xcalloc(group->run_count + 1, sizeof(*seconds));
	size_t count = 0;
	*shortest = (struct coverage){ NAN, NAN };
	for (const struct measured_run *run = group->runs; run < group->runs + group->run_count;
	     run++) {
		const struct metric *fps = run_find_metric(run, FPS_METRIC);
		if (!run->logged_frames || !fps)
			continue;
		frames[count] = (double)run->logged_frames;
		seconds[count] = frames[count] / fps->value;
		if (!(seconds[count] >= shortest->seconds))
			*shortest = (struct coverage){ frames[count], seconds[count] };
		count++;
	}
	return (struct coverage){ median_of((struct observations){ frames, count }),
				  median_of((struct observations){ seconds, count }) };
}

/*
 * A program that freezes or quits keeps the rate that it had. Fixed work gives every run one count
 * of frames, and a fixed time one length: a log must come near the other side's in either.
 */
static const char *compare_frames(struct verdict *verdict,
				  const struct metric_comparison *comparison)
{
	const struct run_group *groups[2] = { baseline_runs(verdict, comparison),
					      side_runs(comparison) };
	const char *names[2] = { verdict_baseline(verdict),
				 verdict_side(verdict, comparison->side) };
	struct coverage usual[2], shortest[2];
	for (int side = 0; side < 2; side++)
		usual[side] = usual_coverage(groups[side], &shortest[side]);
	double share =
		groups[0]->untimed || groups[1]->untimed ? LEAST_SHARE_OF_A_DURATION : LEAST_SHARE;
	for (int i = 0; i < 4; i++) {
		struct coverage own = (i < 2 ? usual : shortest)[i % 2], other = usual[!(i % 2)];
		double least = i < 2 ? share : share * LEAST_SHARE;
		bool is_fixed_work =
			fabs(own.frames / other.frames - 1) < 1 - LEAST_SHARE_IN_EQUAL_TIME;
		if (own.seconds < least * other.seconds && !is_fixed_work)
			return arena_printf(
				&verdict->runs.arena,
				"a run on %s logged %.0f frames in %s, but on %s %.0f in %s, as if it "
				"froze or ended early",
				names[i % 2], own.frames, TIME_TEXT(own.seconds * 1e9),
				names[!(i % 2)], other.frames, TIME_TEXT(other.seconds * 1e9));
	}
	return NULL;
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
	if (comparison->metric.last_resort)
		return comparison_unlike_sampling(verdict, comparison);
	if (!comparison->primary || !comparison->judgement.runs_a || !comparison->judgement.runs_b)
		return NULL;
	const char *unlike =
		compare_tracing(verdict, comparison) ?: compare_frames(verdict, comparison);
	if (unlike)
		return unlike;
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
