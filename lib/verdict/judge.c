#include "verdict/judge.h"

#include "stats/dependence.h"
#include "stats/distributions.h"
#include "stats/means.h"
#include "stats/ranks.h"
#include "stats/robust.h"
#include "verdict/verdict.h"

#define MISS_CHANCE 0.2	      /* that the advised number of runs does not settle it */
#define RANK_EFFICIENCY 0.955 /* 3 / pi: against the t test, under normal noise */

/* Shuffled rounds on one board raise no false alarms under drift, so there it takes more proof. */
#define DEPENDENCE_LEVEL 0.03
#define DEPENDENCE_LEVEL_SHARED 0.01
#define DEPENDENCE_LEVEL_CONFIRMING 0.1
#define ROUNDS_THAT_SHOW_DEPENDENCE 30

/* What was read as zero still took some time, if only to start a shell. */
#define LEAST_SHARE_OF_STEP 0.01

const char *const outcome_names[OUTCOMES] = { "worse", "better", "same", "inconclusive" };
const char *const test_names[TESTS] = { NULL, "signed-rank", "Mann-Whitney", "paired t",
					"Welch t" };
const char *const gate_names[GATES] = { "pass", "undecided", "fail" };

double pct_to_log(double pct)
{
	return pct <= -100 ? -INFINITY : log1p(pct / 100);
}

double log_to_pct(double logarithm)
{
	return 100 * expm1(logarithm);
}

double judging_level(const struct judging_rules *rules)
{
	return (rules->look_level ?: JUDGE_ALPHA) / (double)MAX(rules->comparisons, 1);
}

static bool ranks_can_decide(size_t runs_a, size_t runs_b, bool paired, size_t comparisons)
{
	double alpha = judging_level(&(struct judging_rules){ .comparisons = comparisons });
	return MIN(runs_a, runs_b) > 1 && (paired ? signed_rank_can_reject(runs_a, alpha)
						  : rank_sum_can_reject(runs_a, runs_b, alpha));
}

size_t verdict_least_runs_for_ranks(size_t comparisons, bool paired)
{
	size_t runs = 1;
	while (!ranks_can_decide(runs, runs, paired, comparisons))
		runs++;
	return runs;
}

size_t verdict_least_runs(bool paired)
{
	return verdict_least_runs_for_ranks(1, paired);
}

double *logarithms_of(struct observations sample, double step)
{
	AUTO_FREE double *logarithms = xcalloc(sample.count + 1, sizeof(*logarithms));
	for (size_t i = 0; i < sample.count; i++) {
		double value = sample.values[i] == 0 ? step / 2 : sample.values[i];
		if (value <= 0)
			return NULL;
		logarithms[i] = log(value);
	}
	return TAKE(logarithms);
}

static double *differences_of(struct observations a, struct observations b)
{
	double *differences = xcalloc(a.count, sizeof(*differences));
	for (size_t i = 0; i < a.count; i++)
		differences[i] = b.values[i] - a.values[i];
	return differences;
}

static struct shift shift_paired(struct observations a, struct observations b,
				 struct judgement *judgement)
{
	double alpha = judging_level(&judgement->rules);
	AUTO_FREE double *values = differences_of(a, b);
	struct observations differences = { values, a.count };
	if (a.count > 1)
		judgement->variance = sample_variance(differences);
	struct shift shift = signed_rank_shift(differences, alpha);
	bool by_ranks = isfinite(shift.low);
	if (!ranks_can_decide(a.count, b.count, true, 1))
		return shift;
	judgement->test = by_ranks ? TEST_SIGNED_RANK : TEST_PAIRED_T;
	return by_ranks ? shift : paired_t_shift(differences, alpha);
}

static struct shift shift_unpaired(struct observations a, struct observations b,
				   struct judgement *judgement)
{
	double alpha = judging_level(&judgement->rules);
	if (MIN(a.count, b.count) > 1)
		judgement->variance = sample_variance(a) + sample_variance(b);
	struct shift shift = rank_sum_shift(a, b, alpha);
	bool by_ranks = isfinite(shift.low);
	if (!ranks_can_decide(a.count, b.count, false, 1))
		return shift;
	judgement->test = by_ranks ? TEST_MANN_WHITNEY : TEST_WELCH_T;
	return by_ranks ? shift : welch_shift(a, b, alpha);
}

static double widening_paired(struct observations a, struct observations b, double level,
			      double alpha)
{
	AUTO_FREE double *values = differences_of(a, b);
	struct observations differences = { values, a.count };
	return dependence_p(&differences, 1) <= level ? dependence_widening(differences, alpha) : 1;
}

static double widening_of(struct observations a, struct observations b,
			  const struct judging_rules *rules)
{
	double level = rules->shares_noise ? DEPENDENCE_LEVEL_SHARED : DEPENDENCE_LEVEL;
	double alpha = judging_level(rules);
	if (rules->paired)
		return widening_paired(a, b, level, alpha);
	/* Plain runs may have been made in turns. A drift of both sides together does no harm. */
	if (dependence_p((struct observations[]){ a, b }, 2) > level ||
	    (a.count == b.count && widening_paired(a, b, DEPENDENCE_LEVEL_CONFIRMING, alpha) == 1))
		return 1;
	return fmax(dependence_widening(a, alpha), dependence_widening(b, alpha));
}

/*
 * Where runs depend on each other, the test is made again on values whose scatter is magnified
 * about the estimate. That widens the interval, and gives the p that belongs to it.
 */
static struct shift find_shift(double *logs_a, double *logs_b, struct judgement *judgement)
{
	struct observations a = { logs_a, judgement->runs_a }, b = { logs_b, judgement->runs_b };
	bool paired = judgement->rules.paired;
	struct shift shift = (paired ? shift_paired : shift_unpaired)(a, b, judgement);
	if (judgement->test != TEST_NONE)
		judgement->widening = widening_of(a, b, &judgement->rules);
	/* Else an early look would miss that two boards drift, see a change, and be the last. */
	const struct judging_rules *rules = &judgement->rules;
	if (judgement->test != TEST_NONE && judgement->widening == 1 && rules->look_level &&
	    paired && !rules->shares_noise && a.count < ROUNDS_THAT_SHOW_DEPENDENCE) {
		judgement->widening = dependence_widening_unseen(a.count, judging_level(rules));
		judgement->widened_in_case = true;
	}
	if (judgement->widening == 1)
		return shift;
	for (size_t i = 0; i < a.count; i++)
		logs_a[i] *= judgement->widening;
	for (size_t i = 0; i < b.count; i++)
		logs_b[i] = shift.estimate + (logs_b[i] - shift.estimate) * judgement->widening;
	return (paired ? shift_paired : shift_unpaired)(a, b, judgement);
}

/* The true value behind a @reading, at its least (@direction -1) or most (1). */
static double reading_bound(double reading, double step, double direction)
{
	return fmax(reading + direction * step / 2, step * LEAST_SHARE_OF_STEP);
}

/* Values that tie say nothing of what lies between two steps. */
static void allow_for_steps(struct judgement *judgement, double shift)
{
	double step_a = judgement->rules.step_a, step_b = judgement->rules.step_b;
	if (step_a == 0 && step_b == 0)
		return;
	double a = fmax(judgement->median_a, step_a / 2), b = a * exp(shift);
	judgement->step_low_pct =
		100 * (reading_bound(b, step_b, -1) / reading_bound(a, step_a, 1) - 1);
	judgement->step_high_pct =
		100 * (reading_bound(b, step_b, 1) / reading_bound(a, step_a, -1) - 1);
	bool excluded_zero = judgement->low_pct > 0 || judgement->high_pct < 0;
	judgement->low_pct = fmin(judgement->low_pct, judgement->step_low_pct);
	judgement->high_pct = fmax(judgement->high_pct, judgement->step_high_pct);
	if (excluded_zero && judgement->low_pct <= 0 && judgement->high_pct >= 0)
		judgement->p = NAN;
}

enum outcome judgement_outcome(const struct judgement *judgement)
{
	const struct judging_rules *rules = &judgement->rules;
	if (fmax(-judgement->low_pct, judgement->high_pct) <= rules->same_within_pct)
		return OUTCOME_SAME;
	if (judgement->low_pct > 0)
		return rules->higher_is_better ? OUTCOME_BETTER : OUTCOME_WORSE;
	if (judgement->high_pct < 0)
		return rules->higher_is_better ? OUTCOME_WORSE : OUTCOME_BETTER;
	return OUTCOME_INCONCLUSIVE;
}

struct judgement judge(struct observations a, struct observations b, struct judging_rules rules)
{
	struct judgement judgement = {
		.rules = rules,
		.runs_a = a.count,
		.runs_b = b.count,
		.median_a = median_of(a),
		.median_b = median_of(b),
		.change_pct = NAN,
		.low_pct = NAN,
		.high_pct = NAN,
		.p = NAN,
		.variance = NAN,
		.widening = 1,
		.step_low_pct = NAN,
		.step_high_pct = NAN,
		.outcome = OUTCOME_INCONCLUSIVE,
	};
	if (!a.count || !b.count)
		return judgement;
	AUTO_FREE double *logs_a = logarithms_of(a, rules.step_a);
	AUTO_FREE double *logs_b = logarithms_of(b, rules.step_b);
	judgement.not_positive = !logs_a || !logs_b;
	if (judgement.not_positive)
		return judgement;

	struct shift shift = find_shift(logs_a, logs_b, &judgement);
	judgement.change_pct = log_to_pct(shift.estimate);
	if (judgement.test == TEST_NONE)
		return judgement;
	judgement.low_pct = log_to_pct(shift.low);
	judgement.high_pct = log_to_pct(shift.high);
	judgement.p = shift.p;
	allow_for_steps(&judgement, shift.estimate);
	judgement.outcome = judgement_outcome(&judgement);
	return judgement;
}

struct judgement judgement_without_noise(const struct judgement *judgement)
{
	struct judgement exact = *judgement;
	exact.low_pct = fmin(judgement->step_low_pct, judgement->change_pct);
	exact.high_pct = fmax(judgement->step_high_pct, judgement->change_pct);
	exact.outcome = judgement_outcome(&exact);
	return exact;
}

enum gate judgement_gate(const struct judgement *judgement, double fail_above_pct)
{
	bool falls = judgement->rules.higher_is_better;
	double least_loss = falls ? -judgement->high_pct : judgement->low_pct;
	double most_loss = falls ? -judgement->low_pct : judgement->high_pct;
	if (least_loss > fail_above_pct)
		return GATE_FAIL;
	return most_loss <= fail_above_pct ? GATE_PASS : GATE_UNDECIDED;
}

bool judgement_is_set_by_steps(const struct judgement *judgement)
{
	return judgement->low_pct == judgement->step_low_pct &&
	       judgement->high_pct == judgement->step_high_pct;
}

bool judgement_is_final(const struct judgement *judgement, double fail_above_pct)
{
	if (judgement_is_set_by_steps(judgement))
		return true;
	return isnan(fail_above_pct) ? judgement->outcome != OUTCOME_INCONCLUSIVE
				     : judgement_gate(judgement, fail_above_pct) != GATE_UNDECIDED;
}

/* The runs that tell the estimate from a value at @distance from it, in logarithms: the usual
 * normal formula, plus a term for having to estimate the variance. */
static double runs_to_resolve(const struct judgement *judgement, double distance)
{
	bool paired = judgement->rules.paired;
	double z = normal_quantile(judging_level(&judgement->rules) / 2);
	double spread = (z + normal_quantile(MISS_CHANCE)) / distance;
	double runs =
		judgement->variance * spread * spread / RANK_EFFICIENCY + z * z / (paired ? 2 : 4);
	size_t least =
		MAX(verdict_least_runs(paired), MIN(judgement->runs_a, judgement->runs_b) + 1);
	runs = fmax(ceil(runs), (double)least); /* fmax() passes over NaN */
	double step = runs > 100 ? 10 : runs > 30 ? 5 : 1;
	return step * ceil(runs / step);
}

double judgement_runs_to_settle(const struct judgement *judgement)
{
	double change = fabs(pct_to_log(judgement->change_pct));
	double margin = pct_to_log(judgement->rules.same_within_pct);
	return runs_to_resolve(judgement, fmax(change, margin - change));
}

double judgement_runs_to_gate(const struct judgement *judgement, double fail_above_pct)
{
	double limit_pct = judgement->rules.higher_is_better ? -fail_above_pct : fail_above_pct;
	return runs_to_resolve(judgement,
			       fabs(pct_to_log(limit_pct) - pct_to_log(judgement->change_pct)));
}
