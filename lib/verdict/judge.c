#include "verdict/judge.h"

#include "stats/distributions.h"
#include "stats/means.h"
#include "stats/ranks.h"
#include "stats/robust.h"
#include "verdict/verdict.h"

#define MISS_CHANCE 0.2	      /* that the advised number of runs does not settle it */
#define RANK_EFFICIENCY 0.955 /* 3 / pi: against the t test, under normal noise */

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

static double alpha_for(size_t comparisons)
{
	return JUDGE_ALPHA / (double)MAX(comparisons, 1);
}

static bool ranks_can_decide(size_t runs_a, size_t runs_b, bool paired, size_t comparisons)
{
	double alpha = alpha_for(comparisons);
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

double *logarithms_of(struct observations sample)
{
	AUTO_FREE double *logarithms = xcalloc(sample.count + 1, sizeof(*logarithms));
	for (size_t i = 0; i < sample.count; i++) {
		if (sample.values[i] <= 0)
			return NULL;
		logarithms[i] = log(sample.values[i]);
	}
	return TAKE(logarithms);
}

static struct shift shift_paired(struct observations a, struct observations b,
				 struct judgement *judgement)
{
	double alpha = alpha_for(judgement->rules.comparisons);
	AUTO_FREE double *values = xcalloc(a.count, sizeof(*values));
	for (size_t i = 0; i < a.count; i++)
		values[i] = b.values[i] - a.values[i];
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
	double alpha = alpha_for(judgement->rules.comparisons);
	if (MIN(a.count, b.count) > 1)
		judgement->variance = sample_variance(a) + sample_variance(b);
	struct shift shift = rank_sum_shift(a, b, alpha);
	bool by_ranks = isfinite(shift.low);
	if (!ranks_can_decide(a.count, b.count, false, 1))
		return shift;
	judgement->test = by_ranks ? TEST_MANN_WHITNEY : TEST_WELCH_T;
	return by_ranks ? shift : welch_shift(a, b, alpha);
}

static enum outcome outcome_of(const struct judgement *judgement)
{
	const struct judging_rules *rules = &judgement->rules;
	if (judgement->low_pct > 0)
		return rules->higher_is_better ? OUTCOME_BETTER : OUTCOME_WORSE;
	if (judgement->high_pct < 0)
		return rules->higher_is_better ? OUTCOME_WORSE : OUTCOME_BETTER;
	if (fmax(-judgement->low_pct, judgement->high_pct) <= rules->same_within_pct)
		return OUTCOME_SAME;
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
		.outcome = OUTCOME_INCONCLUSIVE,
	};
	if (!a.count || !b.count)
		return judgement;
	AUTO_FREE double *logs_a = logarithms_of(a);
	AUTO_FREE double *logs_b = logarithms_of(b);
	judgement.not_positive = !logs_a || !logs_b;
	if (judgement.not_positive)
		return judgement;

	a.values = logs_a;
	b.values = logs_b;
	struct shift shift = (rules.paired ? shift_paired : shift_unpaired)(a, b, &judgement);
	judgement.change_pct = log_to_pct(shift.estimate);
	if (judgement.test == TEST_NONE)
		return judgement;
	judgement.low_pct = log_to_pct(shift.low);
	judgement.high_pct = log_to_pct(shift.high);
	judgement.p = shift.p;
	judgement.outcome = outcome_of(&judgement);
	return judgement;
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

/* The runs that tell the estimate from a value at @distance from it, in logarithms: the usual
 * normal formula, plus a term for having to estimate the variance. */
static double runs_to_resolve(const struct judgement *judgement, double distance)
{
	bool paired = judgement->rules.paired;
	double z = normal_quantile(alpha_for(judgement->rules.comparisons) / 2);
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
