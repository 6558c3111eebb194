/*
 * The newest build against those since the last step. Its interval is that of one more night, and
 * so rests on their spread from night to night.
 */
#include "base/text.h"
#include "history/trends.h"
#include "stats/means.h"
#include "stats/robust.h"

#define LEAST_BUILDS 3
#define WILD_VARIANCES 4 /* less than that is chance, in the scatter of a few runs */
#define PICTURED_BUILDS (2 * STEPS_LEAST_VALUES - 1)
#define SETTLED_BUILDS 10 /* after a slide, for those alone to count */

static const struct stored_result *first_result(const struct history *history, size_t build)
{
	return history->builds[build].results[0];
}

static bool has_point_in(const struct trend *trend, size_t from, size_t to)
{
	for (size_t i = trend->point_count; i-- && trend->points[i]->build >= from;) {
		if (trend->points[i]->build < to)
			return true;
	}
	return false;
}

/* A night may take several harvests, one for each command or board. They have one label; or none,
 * and then do not repeat each other. */
static size_t find_first_of_newest(const struct history *history)
{
	size_t first = history->build_count - 1;
	const struct stored_result *newest = first_result(history, first);
	for (; first; first--) {
		const struct stored_result *other = first_result(history, first - 1);
		bool repeats = false;
		FOR_EACH_TREND(trend, history)
		repeats |= has_point_in(trend, first - 1, first) &&
			   has_point_in(trend, first, history->build_count);
		if (strcmp(text_or(other->label, ""), text_or(newest->label, "")) != 0 ||
		    (!newest->label &&
		     (repeats || newest->time_s - other->time_s > HISTORY_NIGHT_S)))
			break;
		if (repeats && newest->time_s - other->time_s > HISTORY_NIGHT_S)
			break;
	}
	return first;
}

static bool did_like_work(const struct history *history, const struct trend_point *a,
			  const struct trend_point *b)
{
	return history->options.verdict.no_check ||
	       (!strcmp(a->work, b->work) && !strcmp(a->side, b->side));
}

/* The first value since the last step, or since a slide that is over. */
static size_t first_since_step(const struct level_changes *changes, size_t count)
{
	for (size_t i = changes->count; i--;) {
		const struct level_change *change = &changes->items[i];
		if (!change->is_slide || change->at + SETTLED_BUILDS <= count)
			return change->at;
	}
	return 0;
}

/* Fewer runs than usual, or wilder ones, make the newest figure less sure than the others. */
static double least_variance(const struct trend *trend, struct observations earlier)
{
	const struct trend_point *point = trend->newest.point;
	double runs = 0;
	for (size_t i = 0; i < earlier.count; i++)
		runs += (double)trend->valued[trend->newest.first + i]->runs;
	double by_runs = sample_variance(earlier) * runs / (double)(earlier.count * point->runs);
	double own = point->error * point->error;
	bool is_wild = own > WILD_VARIANCES * sample_variance(earlier);
	return fmax(fmax(by_runs, is_wild ? own : 0), trend->least_noise * trend->least_noise);
}

/* The steps are those that were known before it came, so that it cannot excuse itself. Returns
 * whether builds were passed over for their unlike work. */
static bool compare(const struct history *history, struct trend *trend)
{
	struct newest_verdict *newest = &trend->newest;
	size_t count = trend->value_count - 1;
	CLEANUP(level_changes_deinit)
	struct level_changes changes = trend_changes(history, trend, count);
	size_t since = first_since_step(&changes, count);
	for (newest->first = count; newest->first > since; newest->first--) {
		if (!did_like_work(history, trend->valued[newest->first - 1], newest->point))
			break;
	}
	newest->count = count - newest->first;
	/* Odd ones at the end may be a regression that is no step yet, and must not hide the next.
	 */
	while (newest->count > LEAST_BUILDS && changes.is_odd[newest->first + newest->count - 1])
		newest->count--;
	newest->follows_slide =
		changes.count && changes.items[changes.count - 1].at > newest->first;
	struct judgement *judgement = &newest->judgement;
	struct observations earlier = { changes.tamed + newest->first, newest->count };
	judgement->median_a = exp(median_of(earlier));
	if (newest->count < LEAST_BUILDS)
		return newest->first > since;
	struct shift shift =
		newcomer_shift(earlier, trend->values[count], least_variance(trend, earlier),
			       judging_level(&judgement->rules));
	judgement->change_pct = log_to_pct(shift.estimate);
	judgement->low_pct = log_to_pct(shift.low);
	judgement->high_pct = log_to_pct(shift.high);
	judgement->outcome = judgement_outcome(judgement);
	newest->gate = judgement_gate(judgement, history->options.verdict.fail_above_pct);
	return false;
}

/* Most of the last builds must draw as it does. So other pictures take as many builds as a step to
 * become the usual ones, and the build after a single wrong one passes. */
static const char *find_other_pictures(struct history *history, const struct trend *trend)
{
	const char *first = NULL;
	size_t compared = 0, unlike = 0;
	for (size_t i = trend->value_count - 1;
	     i-- > trend->newest.first && compared < PICTURED_BUILDS;) {
		if (!*trend->valued[i]->pictures)
			continue;
		const char *other =
			points_other_pictures(history, trend->valued[i], trend->newest.point);
		first = first ?: other;
		unlike += other != NULL;
		compared++;
	}
	return 2 * unlike >= compared ? first : NULL;
}

static void obstruct(struct newest_verdict *newest, enum open_reason reason, const char *why)
{
	bool may_fail = reason == REASON_FAILED_RUNS || reason == REASON_MISSING_RUNS;
	newest->gate = may_fail ? MAX(newest->gate, GATE_UNDECIDED) : GATE_UNDECIDED;
	if (!may_fail || newest->judgement.outcome != OUTCOME_WORSE)
		newest->judgement.outcome = OUTCOME_INCONCLUSIVE;
	newest->obstacle = reason;
	newest->why = why;
}

static void judge_trend(struct history *history, struct trend *trend, size_t comparisons)
{
	struct newest_verdict *newest = &trend->newest;
	const struct trend_point *point = newest->point;
	newest->gate = GATE_UNDECIDED;
	newest->judgement = (struct judgement){
		.rules = { .higher_is_better = trend->metric.higher_is_better,
			   .comparisons = comparisons,
			   .same_within_pct = history->options.verdict.same_within_pct },
		.median_a = NAN,
		.median_b = point->metric.value,
		.change_pct = NAN,
		.low_pct = NAN,
		.high_pct = NAN,
		.outcome = OUTCOME_INCONCLUSIVE,
	};
	bool has_value = trend->value_count && trend->valued[trend->value_count - 1] == point;
	bool is_unlike = has_value && compare(history, trend);
	const char *pictures = newest->count && !history->options.verdict.no_check
				       ? find_other_pictures(history, trend)
				       : NULL;
	struct arena *arena = &history->arena;
	if (pictures)
		obstruct(newest, REASON_OTHER_PICTURES, pictures);
	else if (point->untimed)
		obstruct(newest, REASON_UNTIMED, point->untimed);
	else if (point->lack)
		obstruct(newest, point->failed ? REASON_FAILED_RUNS : REASON_MISSING_RUNS,
			 point->lack);
	else if (!has_value)
		obstruct(newest, REASON_NOT_POSITIVE, "its figure is not above zero");
	else if (newest->count < LEAST_BUILDS)
		obstruct(newest, is_unlike ? REASON_UNLIKE_WORK : REASON_TOO_FEW_RUNS,
			 arena_printf(arena, "it takes %d earlier builds%s, and there %s %zu",
				      LEAST_BUILDS,
				      is_unlike	      ? " that did like work on the same side"
				      : newest->first ? " since the last step"
						      : "",
				      newest->count == 1 ? "is" : "are", newest->count));
}

void history_judge_newest(struct history *history)
{
	size_t first = find_first_of_newest(history), count = 0;
	STRLIST(gone);
	FOR_EACH_TREND(trend, history)
	{
		const struct trend_point *last = trend->points[trend->point_count - 1];
		if (last->build >= first && ++count)
			trend->newest.point = last;
		else if (last->build + 1 == first)
			strlist_addf(&gone, "%s (%s)", trend->name, trend->metric_label);
	}
	AUTO_FREE char *names = strlist_join(&gone, ", ");
	if (gone.count)
		strlist_addf(&history->notes, "No longer measured in the newest build: %.400s.",
			     names);
	for (size_t i = first; i < history->build_count; i++)
		history->gap = text_or(history->gap, history->builds[i].gap);
	if (!count)
		history->gap = text_or(history->gap, "the newest build holds no workloads");
	history->gate = history->gap ? GATE_UNDECIDED : GATE_PASS;
	FOR_EACH_TREND(trend, history)
	{
		if (!trend->newest.point)
			continue;
		judge_trend(history, trend, count);
		history->gate = MAX(history->gate, trend->newest.gate);
	}
}
