/* One metric of one workload: from two lists of runs to a change, its interval, and one word. */
#pragma once

#include "stats/shift.h"

#include <stdbool.h>

#define JUDGE_ALPHA 0.05
#define JUDGE_MOST_ADVISED_RUNS 1000

enum outcome {
	OUTCOME_WORSE,
	OUTCOME_BETTER,
	OUTCOME_SAME,
	OUTCOME_INCONCLUSIVE,
	OUTCOMES
};
extern const char *const outcome_names[OUTCOMES];

static inline bool outcome_is_change(enum outcome outcome)
{
	return outcome == OUTCOME_WORSE || outcome == OUTCOME_BETTER;
}

enum shift_test {
	TEST_NONE, /* too few runs, or values without a logarithm */
	TEST_SIGNED_RANK,
	TEST_MANN_WHITNEY,
	TEST_PAIRED_T,
	TEST_WELCH_T,
	TESTS
};
extern const char *const test_names[TESTS];

/* From the best to the worst. */
enum gate {
	GATE_PASS,
	GATE_UNDECIDED,
	GATE_FAIL,
	GATES
};
extern const char *const gate_names[GATES];

struct judging_rules {
	bool paired; /* the samples are equally long, and in step */
	bool higher_is_better;
	size_t comparisons; /* that share the chance of a false alarm */
	double same_within_pct;
	double step_a, step_b; /* between the values that can be read on each side; 0 if fine */
	bool shares_noise;     /* the pairs were made on one board, in a shuffled order */
	double look_level;     /* of a planned look, in place of JUDGE_ALPHA; 0 if runs are fixed */
};

/* Changes are B's against A, as percentages of A. What is not known is NaN. */
struct judgement {
	struct judging_rules rules;
	size_t runs_a, runs_b;
	double median_a, median_b;
	double change_pct, low_pct, high_pct, p;
	double variance; /* of the logarithm of one run of B over one of A, times widening squared
			  */
	double widening; /* of the interval, as runs depend on those before; 1 if they do not */
	/* The changes that the steps alone leave open. The interval holds them. */
	double step_low_pct, step_high_pct;
	bool widened_in_case; /* and not because that was seen */
	bool not_positive;
	enum shift_test test;
	enum outcome outcome;
};

/* Each side's values are in the order of time. */
struct judgement judge(struct observations a, struct observations b, struct judging_rules rules);

enum gate judgement_gate(const struct judgement *judgement, double fail_above_pct);

/*
 * Whether there is no call for more runs: the outcome is known, or the gate unless @fail_above_pct
 * is NaN; or the steps, and not the noise, are what leaves it open.
 */
bool judgement_is_final(const struct judgement *judgement, double fail_above_pct);
bool judgement_is_set_by_steps(const struct judgement *judgement);

/* The chance that the interval misses. */
double judging_level(const struct judging_rules *rules);

/* As it would be after any number of runs with that estimate: what the steps alone leave of it. */
struct judgement judgement_without_noise(const struct judgement *judgement);

/* About how many runs a side would settle the outcome, or the gate. Perhaps infinite. */
double judgement_runs_to_settle(const struct judgement *judgement);
double judgement_runs_to_gate(const struct judgement *judgement, double fail_above_pct);

/* A new array; NULL if a value has no logarithm. A reading of zero counts as half a @step. */
double *logarithms_of(struct observations sample, double step);

/* Between a change in percent and the logarithm of the ratio. */
double pct_to_log(double pct);
double log_to_pct(double logarithm);

/* By its interval and its rules alone. */
enum outcome judgement_outcome(const struct judgement *judgement);
