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

struct experiment {
	bool paired;
	size_t runs, workloads;
	double slowdown; /* of FPS: 0.04 */
	double step;	 /* that FPS is rounded to, for ties; 0 for none */
	unsigned short seed[3];
};

static double draw_fps(struct experiment *experiment, double mean)
{
	double radius = sqrt(-2 * log(1 - erand48(experiment->seed)));
	double fps = mean * (1 + NOISE * radius * cos(2 * M_PI * erand48(experiment->seed)));
	return experiment->step ? experiment->step * round(fps / experiment->step) : fps;
}

static struct judgement simulate(struct experiment *experiment)
{
	double a[MAX_RUNS], b[MAX_RUNS];
	for (size_t i = 0; i < experiment->runs; i++) {
		a[i] = draw_fps(experiment, 100);
		b[i] = draw_fps(experiment, 100 * (1 - experiment->slowdown));
	}
	struct judgement judgement =
		judge((struct observations){ a, experiment->runs },
		      (struct observations){ b, experiment->runs },
		      (struct judging_rules){ experiment->paired, true, experiment->workloads, 2 });
	if ((judgement.outcome <= OUTCOME_BETTER) !=
	    (judgement.p <= JUDGE_ALPHA / (double)experiment->workloads))
		fail_msg("p = %g disagrees with %g to %g", judgement.p, judgement.low_pct,
			 judgement.high_pct);
	return judgement;
}

/* The percentage of experiments in which some workload is worse, or with no slowdown, better. */
static double alarm_pct(struct experiment experiment, int trials)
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
	print_message("%s, %zu runs, %zu workloads, %g slower: %.2f%%\n",
		      experiment.paired ? "paired" : "unpaired", experiment.runs,
		      experiment.workloads, experiment.slowdown, 100.0 * alarms / trials);
	return 100.0 * alarms / trials;
}

/* The exact levels are 4.88% paired and 4.33% unpaired, so it takes many trials to show this. */
TEST(false_alarms_stay_under_five_percent)
{
	assert_between(alarm_pct((struct experiment){ true, 10, 1 }, 100000), 4.6, 5);
	assert_between(alarm_pct((struct experiment){ false, 10, 1 }, 20000), 3.9, 5);
}

TEST(so_they_do_with_twenty_workloads_or_with_ties)
{
	for (int paired = 0; paired < 2; paired++) {
		assert_between(alarm_pct((struct experiment){ paired, 10, 20 }, 2500), 2.5, 5);
		assert_between(alarm_pct((struct experiment){ paired, 10, 1, .step = 1 }, 5000), 1,
			       5);
	}
}

/* Its level is 4.9%, and these trials measure that to 0.7. */
TEST(the_t_interval_keeps_its_level)
{
	struct experiment experiment = { true, 6, 20 };
	assert_int_equal(simulate(&experiment).test, TEST_PAIRED_T);
	assert_between(alarm_pct(experiment, 1000), 3, 7);
}

TEST(a_slowdown_of_four_percent_is_found)
{
	for (int paired = 0; paired < 2; paired++)
		assert_between(alarm_pct((struct experiment){ paired, 10, 1, 0.04 }, 5000), 90,
			       100);
}

/* How often one slow workload is found when the intervals are widened for twenty. */
static double found_among_twenty_pct(bool paired, size_t runs)
{
	struct experiment experiment = { paired, runs, 20, 0.04 };
	int found = 0, trials = 2000;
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
		assert_between(alarm_pct((struct experiment){ paired, runs, 1, 0.02 }, 1000), 75,
			       88);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(student_agrees_with_scipy),
		cmocka_unit_test(least_runs_follow_from_the_least_p),
		cmocka_unit_test(false_alarms_stay_under_five_percent),
		cmocka_unit_test(so_they_do_with_twenty_workloads_or_with_ties),
		cmocka_unit_test(the_t_interval_keeps_its_level),
		cmocka_unit_test(a_slowdown_of_four_percent_is_found),
		cmocka_unit_test(among_twenty_workloads_that_takes_more_runs),
		cmocka_unit_test(the_advised_runs_do_settle_it),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
