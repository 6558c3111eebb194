/* Distributions against SciPy 1.10, and what verdicts do in simulation. */
#include "unit.h"

#include "stats/distributions.h"
#include "verdict/judge.h"
#include "verdict/verdict.h"

#include <math.h>

#define NOISE 0.02
#define MAX_RUNS 200

static void assert_between(double value, double low, double high)
{
	if (!(value >= low && value <= high))
		fail_msg("%.15g is not between %.15g and %.15g", value, low, high);
}

static void assert_near(double value, double expected)
{
	assert_between(value / expected, 1 - 1e-7, 1 + 1e-7);
}

TEST(student_agrees_with_scipy)
{
	/* t.sf(t, freedom) */
	static const double tails[][3] = {
		{ 0.1, 1, 0.4682744825694464 },	      { 12.7, 1, 0.025012163844672076 },
		{ 2.5, 3.7, 0.035911011455913376 },   { 0.7, 9, 0.25080951960807263 },
		{ 4.2, 9, 0.0011533462532701188 },    { 40, 5, 9.205981085886476e-08 },
		{ 1.96, 3998, 0.025032576901410825 }, { 6, 200, 4.557560174405202e-09 },
	};
	for (size_t i = 0; i < ARRAY_SIZE(tails); i++) {
		assert_near(student_tail(tails[i][0], tails[i][1]), tails[i][2]);
		assert_near(student_tail(-tails[i][0], tails[i][1]), 1 - tails[i][2]);
		assert_near(student_quantile(tails[i][2], tails[i][1]), tails[i][0]);
	}
	assert_near(student_tail(0, 5), 0.5);
	assert_near(normal_quantile(0.025), 1.959963984540054);
}

TEST(least_runs_follow_from_the_least_p)
{
	assert_int_equal(verdict_least_runs(true), 6);		      /* 2 / 2^6 */
	assert_int_equal(verdict_least_runs(false), 4);		      /* 2 / 70 */
	assert_int_equal(verdict_least_runs_for_ranks(20, true), 10); /* 2 / 2^10 <= 0.05 / 20 */
	assert_int_equal(verdict_least_runs_for_ranks(20, false), 6); /* 2 / 924 */
}

struct simulation {
	bool paired;
	size_t runs, workloads;
	double slowdown;    /* of FPS: 0.04 */
	double step;	    /* that FPS is rounded to, for ties; 0 for none */
	double correlation; /* between neighbouring runs of each side, which has noise of its own */
	bool shares_noise;  /* as far as the verdict is told */
	unsigned short seed[3];
};

static double draw_normal(struct simulation *experiment)
{
	double radius = sqrt(-2 * log(1 - erand48(experiment->seed)));
	return radius * cos(2 * M_PI * erand48(experiment->seed));
}

static void draw_side(struct simulation *experiment, double mean, double *fps)
{
	double noise = 0;
	for (size_t i = 0; i < experiment->runs; i++) {
		double kept = i ? experiment->correlation : 0;
		noise = kept * noise + sqrt(1 - kept * kept) * draw_normal(experiment);
		fps[i] = mean * (1 + NOISE * noise);
		if (experiment->step)
			fps[i] = experiment->step * round(fps[i] / experiment->step);
	}
}

/* No margin for "same", which would hide some false alarms. */
static struct judgement simulate(struct simulation *experiment)
{
	double a[MAX_RUNS], b[MAX_RUNS];
	draw_side(experiment, 100, a);
	draw_side(experiment, 100 * (1 - experiment->slowdown), b);
	struct judgement judgement =
		judge((struct observations){ a, experiment->runs },
		      (struct observations){ b, experiment->runs },
		      (struct judging_rules){ experiment->paired, true, experiment->workloads,
					      .shares_noise = experiment->shares_noise });
	if ((judgement.outcome <= OUTCOME_BETTER) !=
	    (judgement.p <= JUDGE_ALPHA / (double)experiment->workloads))
		fail_msg("p = %g disagrees with %g to %g", judgement.p, judgement.low_pct,
			 judgement.high_pct);
	return judgement;
}

static const char *design_of(const struct simulation *experiment)
{
	return experiment->shares_noise ? "one board"
	       : experiment->paired	? "two boards"
					: "before and after";
}

/* The percentage of experiments in which some workload is worse, or with no slowdown, better. */
static double alarm_pct(struct simulation experiment, int trials)
{
	int alarms = 0;
	for (int trial = 0; trial < trials; trial++) {
		bool alarm = false;
		for (size_t i = 0; i < experiment.workloads; i++) {
			enum outcome outcome = simulate(&experiment).outcome;
			alarm |= outcome == OUTCOME_WORSE ||
				 (outcome == OUTCOME_BETTER && !experiment.slowdown);
		}
		alarms += alarm;
	}
	print_message("%s, %zu runs, %zu workloads, AR(%g), %g slower: %.2f%%\n",
		      design_of(&experiment), experiment.runs, experiment.workloads,
		      experiment.correlation, experiment.slowdown, 100.0 * alarms / trials);
	return 100.0 * alarms / trials;
}

static const struct simulation designs[] = {
	{ .paired = true, .workloads = 1, .shares_noise = true },
	{ .paired = true, .workloads = 1 },
	{ .paired = false, .workloads = 1 },
};

static double rate_pct(size_t design, size_t runs, double correlation, double slowdown, int trials)
{
	struct simulation experiment = designs[design];
	experiment.runs = runs;
	experiment.correlation = correlation;
	experiment.slowdown = slowdown;
	return alarm_pct(experiment, trials);
}

/* The exact levels are at most 4.88% paired and 4.33% unpaired; these trials measure them to 0.4.
 */
TEST(false_alarms_stay_near_five_percent)
{
	for (size_t design = 0; design < ARRAY_SIZE(designs); design++)
		assert_between(rate_pct(design, 10, 0, 0, 12000), 3.6, 5.4);
}

TEST(so_they_do_with_twenty_workloads_or_with_ties)
{
	for (int paired = 0; paired < 2; paired++) {
		assert_between(alarm_pct((struct simulation){ paired, 10, 20 }, 1000), 2, 5.5);
		assert_between(alarm_pct((struct simulation){ paired, 10, 1, .step = 1 }, 2000), 1,
			       5);
	}
}

/* Its level is 4.9%, and these trials measure that to 0.7. */
TEST(the_t_interval_keeps_its_level)
{
	struct simulation experiment = { true, 6, 20 };
	assert_int_equal(simulate(&experiment).test, TEST_PAIRED_T);
	assert_between(alarm_pct(experiment, 1000), 3, 7);
}

TEST(a_slowdown_of_four_percent_is_found)
{
	for (size_t design = 0; design < ARRAY_SIZE(designs); design++)
		assert_between(rate_pct(design, 10, 0, 0.04, 2000), 92, 100);
}

TEST(slow_noise_on_each_side_is_allowed_for_at_thirty_rounds)
{
	for (size_t design = 0; design < ARRAY_SIZE(designs); design++) {
		assert_between(rate_pct(design, 30, 0.9, 0, 1000), 1, 8);
		assert_between(rate_pct(design, 30, 0.9, 0.2, 100), 99, 100);
	}
}

/* Rank tests alone are wrong in a quarter of the trials at 0.5, and in two thirds at 0.9. */
TEST(weaker_dependence_or_fewer_rounds_show_it_only_in_part)
{
	for (size_t design = 1; design < ARRAY_SIZE(designs); design++) {
		assert_between(rate_pct(design, 30, 0.5, 0, 500), 1, 12);
		assert_between(rate_pct(design, 10, 0.5, 0, 2000), 10, 22);
		assert_between(rate_pct(design, 10, 0.9, 0, 2000), 10, 40);
	}
}

/* How often one slow workload is found when the intervals are widened for twenty. */
static double found_among_twenty_pct(bool paired, size_t runs)
{
	struct simulation experiment = { paired, runs, 20, 0.04 };
	int found = 0, trials = 1000;
	for (int trial = 0; trial < trials; trial++)
		found += simulate(&experiment).outcome == OUTCOME_WORSE;
	print_message("%s, %zu runs, one of twenty: %.1f%%\n", paired ? "paired" : "unpaired", runs,
		      100.0 * found / trials);
	return 100.0 * found / trials;
}

TEST(among_twenty_workloads_that_takes_more_runs)
{
	for (int paired = 0; paired < 2; paired++) {
		assert_between(found_among_twenty_pct(paired, 10), 35, 90);
		assert_between(found_among_twenty_pct(paired, 16), 90, 100);
	}
}

TEST(the_advised_runs_do_settle_it)
{
	for (int paired = 0; paired < 2; paired++) {
		struct judgement first = { .rules = { paired, true, 1, 0.1 },
					   .change_pct = -2,
					   .variance = 2 * NOISE * NOISE };
		size_t runs = (size_t)judgement_runs_to_settle(&first);
		assert_between(alarm_pct((struct simulation){ paired, runs, 1, 0.02 }, 1000), 75,
			       88);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(student_agrees_with_scipy),
		cmocka_unit_test(least_runs_follow_from_the_least_p),
		cmocka_unit_test(false_alarms_stay_near_five_percent),
		cmocka_unit_test(so_they_do_with_twenty_workloads_or_with_ties),
		cmocka_unit_test(the_t_interval_keeps_its_level),
		cmocka_unit_test(a_slowdown_of_four_percent_is_found),
		cmocka_unit_test(slow_noise_on_each_side_is_allowed_for_at_thirty_rounds),
		cmocka_unit_test(weaker_dependence_or_fewer_rounds_show_it_only_in_part),
		cmocka_unit_test(among_twenty_workloads_that_takes_more_runs),
		cmocka_unit_test(the_advised_runs_do_settle_it),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
