/* Why a comparison is left open, and what qualifies one that is decided. */
#include "verdict/comparison.h"

#include "base/text.h"
#include "results/manifest.h"

const struct reason_words reason_words[REASONS] = {
	[REASON_UNLIKE_WORK] = { "unlike_work", "not comparable" },
	[REASON_OTHER_PICTURES] = { "other_pictures", "pictures differ" },
	[REASON_UNTIMED] = { "untimed", "not timed" },
	[REASON_FAILED_RUNS] = { "failed_runs", "runs failed" },
	[REASON_MISSING_RUNS] = { "missing_runs", "runs missing" },
	[REASON_NOT_POSITIVE] = { "not_positive" },
	[REASON_TOO_FEW_RUNS] = { "too_few_runs" },
	[REASON_COARSE_STEPS] = { "coarse_timer", "timer too coarse" },
	[REASON_DEPENDENT_ROUNDS] = { "dependent_rounds", "runs drift" },
	[REASON_NOISE] = { "noise" },
};

/* For one that is open. With @open_without_noise, it would be after any number of runs. */
static enum open_reason find_reason(const struct verdict *verdict,
				    const struct metric_comparison *comparison,
				    bool open_without_noise)
{
	const struct judgement *judgement = &comparison->judgement;
	if (comparison->unlike)
		return REASON_UNLIKE_WORK;
	if (comparison->other_pictures)
		return REASON_OTHER_PICTURES;
	if (comparison->untimed)
		return REASON_UNTIMED;
	if (comparison->lack)
		return baseline_runs(verdict, comparison)->failed || side_runs(comparison)->failed
			       ? REASON_FAILED_RUNS
			       : REASON_MISSING_RUNS;
	if (judgement->not_positive)
		return REASON_NOT_POSITIVE;
	if (judgement->test == TEST_NONE)
		return REASON_TOO_FEW_RUNS;
	if (open_without_noise)
		return REASON_COARSE_STEPS;
	return judgement->widening > 1 && !judgement->widened_in_case ? REASON_DEPENDENT_ROUNDS
								      : REASON_NOISE;
}

enum open_reason comparison_reason(const struct verdict *verdict,
				   const struct metric_comparison *comparison)
{
	if (comparison->outcome != OUTCOME_INCONCLUSIVE)
		return REASON_NONE;
	struct judgement exact = judgement_without_noise(&comparison->judgement);
	return find_reason(verdict, comparison, exact.outcome == OUTCOME_INCONCLUSIVE);
}

static bool more_runs_help(enum open_reason reason)
{
	return reason == REASON_TOO_FEW_RUNS || reason == REASON_DEPENDENT_ROUNDS ||
	       reason == REASON_NOISE;
}

double comparison_runs_to_settle(const struct verdict *verdict,
				 const struct metric_comparison *comparison)
{
	const struct judgement *judgement = &comparison->judgement;
	enum open_reason reason = comparison_reason(verdict, comparison);
	bool is_futile = reason == REASON_UNLIKE_WORK || reason == REASON_OTHER_PICTURES ||
			 reason == REASON_COARSE_STEPS;
	return judgement->outcome == OUTCOME_INCONCLUSIVE && !isnan(judgement->change_pct) &&
			       !is_futile
		       ? judgement_runs_to_settle(judgement)
		       : NAN;
}

static void add_steps(const struct metric_comparison *comparison, struct strbuf *text)
{
	const struct judging_rules *rules = &comparison->judgement.rules;
	double step = fmax(rules->step_a, rules->step_b);
	if (!metric_is(&comparison->metric, ELAPSED_METRIC)) {
		strbuf_addf(text, "%s is printed in steps of %g", comparison->label, step);
		return;
	}
	strbuf_addf(text, "The board's timer has steps of %s", TIME_TEXT(step));
	if (step == UPTIME_STEP_NS)
		strbuf_adds(text, " (/proc/uptime, used where date has no %N, as in busybox)");
}

static void add_untimed(const struct metric_comparison *comparison, struct strbuf *text)
{
	if (metric_is(&comparison->metric, ELAPSED_METRIC))
		strbuf_addf(text,
			    " Elapsed time says nothing of the work: %s. Time a fixed piece of "
			    "work, or judge a rate or a latency that a collector records.",
			    comparison->untimed);
	else
		strbuf_addf(text,
			    " A sum of times follows the length of the run, which was not the "
			    "work's: %s. If the work is paced, -no-check judges it all the same.",
			    comparison->untimed);
}

static void add_cause(const struct metric_comparison *comparison, enum open_reason reason,
		      struct strbuf *text)
{
	const struct judgement *judgement = &comparison->judgement;
	switch (reason) {
	case REASON_UNLIKE_WORK:
		strbuf_addf(text,
			    " The sides are not comparable, as they did unlike work: %s. -no-check "
			    "compares them all the same.",
			    comparison->unlike);
		break;
	case REASON_OTHER_PICTURES:
		strbuf_addf(text, " The sides draw different pictures: %s. The report shows both.",
			    comparison->other_pictures);
		break;
	case REASON_UNTIMED:
		add_untimed(comparison, text);
		break;
	case REASON_NOT_POSITIVE:
		strbuf_adds(text, " A value that is not above zero has no change in percent.");
		break;
	case REASON_TOO_FEW_RUNS:
		strbuf_addf(text, " Too few runs: it takes at least %zu a side.",
			    verdict_least_runs(judgement->rules.paired));
		break;
	case REASON_COARSE_STEPS:
		strbuf_addc(text, ' ');
		add_steps(comparison, text);
		strbuf_adds(text, ", which is too coarse to tell.");
		if (metric_is(&comparison->metric, ELAPSED_METRIC))
			strbuf_adds(text, " Longer runs would help; more runs would not.");
		break;
	case REASON_DEPENDENT_ROUNDS:
		strbuf_adds(text, " The runs drift: each depends on the one before, so together "
				  "they tell little.");
		break;
	case REASON_NOISE:
		strbuf_adds(text, " The runs scatter too much to tell.");
		break;
	default:
		break;
	}
	if (comparison->lack)
		strbuf_addf(text, " Runs are missing: %s.", comparison->lack);
}

static void add_advice(struct strbuf *text, double runs)
{
	if (runs > JUDGE_MOST_ADVISED_RUNS)
		strbuf_addf(text, " Even %d runs a side may not settle it.",
			    JUDGE_MOST_ADVISED_RUNS);
	else
		strbuf_addf(text, " About %.0f runs a side should settle it.", runs);
}

void comparison_add_reason(const struct verdict *verdict,
			   const struct metric_comparison *comparison, struct strbuf *text)
{
	enum open_reason reason = comparison_reason(verdict, comparison);
	add_cause(comparison, reason, text);
	if (more_runs_help(reason) && !isnan(comparison->judgement.variance))
		add_advice(text, judgement_runs_to_settle(&comparison->judgement));
}

void comparison_add_gate_reason(const struct verdict *verdict,
				const struct metric_comparison *comparison, struct strbuf *text)
{
	double limit_pct = verdict->options.fail_above_pct;
	struct judgement exact = judgement_without_noise(&comparison->judgement);
	enum open_reason reason = find_reason(verdict, comparison,
					      judgement_gate(&exact, limit_pct) == GATE_UNDECIDED);
	add_cause(comparison, reason, text);
	if (more_runs_help(reason) && reason != REASON_TOO_FEW_RUNS)
		add_advice(text, judgement_runs_to_gate(&comparison->judgement, limit_pct));
}

static const char *board_name(const struct side_origin *origin, const struct side_origin *other)
{
	bool by_address = origin->board && other->board && strcmp(origin->board, other->board) != 0;
	return by_address ? origin->board : origin->device;
}

static void list_unshared(const struct verdict *verdict, size_t side, struct strlist *caveats)
{
	const struct runs *runs = &verdict->runs;
	const struct side_origin *a = &runs->origins[runs->baseline], *b = &runs->origins[side];
	const char *baseline = verdict_baseline(verdict), *name = verdict_side(verdict, side);
	if (runs_differ_in_board(runs, side))
		strlist_addf(
			caveats,
			"%s and %s did not share a board: they ran on different boards, %s and "
			"%s, so whatever lastingly sets those apart counts as a change.",
			baseline, name, board_name(a, b), board_name(b, a));
	if (runs_differ_in_time(runs, side))
		strlist_addf(
			caveats,
			"%s and %s did not share %s: they were measured separately, and a shift "
			"between the two, as from heat or an update, cannot be told from a change. "
			"Variants of one harvest share their rounds.",
			baseline, name,
			a->board && b->board ? "a time" : "a time, and perhaps not a board");
}

/* They set an end of the interval, or are wider than the margin. */
static bool steps_matter(const struct judgement *judgement)
{
	return judgement->low_pct == judgement->step_low_pct ||
	       judgement->high_pct == judgement->step_high_pct ||
	       judgement->step_high_pct - judgement->step_low_pct >
		       2 * judgement->rules.same_within_pct;
}

void comparison_list_caveats(const struct verdict *verdict,
			     const struct metric_comparison *comparison, struct strlist *caveats)
{
	const struct judgement *judgement = &comparison->judgement;
	list_unshared(verdict, comparison->side, caveats);
	if (judgement->widened_in_case)
		strlist_add(
			caveats,
			"An early look can miss that two boards drift, so the intervals are widened in case they do.");
	else if (judgement->widening > 1)
		strlist_addf(caveats,
			     "Each run of %s depends on the one before, as when a board drifts, so "
			     "its interval is widened %.1f times.",
			     text_or(comparison->workload->name, "the workload"),
			     judgement->widening);
	const char *untimed = text_or(side_runs(comparison)->untimed,
				      baseline_runs(verdict, comparison)->untimed);
	if (untimed && !comparison->untimed && comparison->metric.name)
		strlist_addf(caveats, "The verdict is on %s. Elapsed time is not judged: %s.",
			     comparison->label, untimed);
	if (steps_matter(judgement) && metric_is(&comparison->metric, ELAPSED_METRIC) &&
	    comparison_reason(verdict, comparison) != REASON_COARSE_STEPS) {
		STRBUF(text);
		add_steps(comparison, &text);
		bool has_zero = judgement->median_a == 0 || judgement->median_b == 0;
		strlist_addf(caveats, "%s, and no interval is narrower than that.%s", text.data,
			     has_zero
				     ? " A time of 0 counts as half a step, so the change is rough."
				     : "");
	}
}
