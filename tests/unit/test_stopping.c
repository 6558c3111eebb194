/* What -runs auto does in simulation: the plan of looks, the judge and its rule for stopping. */
#include "unit.h"

#include "stats/looks.h"
#include "verdict/judge.h"

#include <math.h>

#define NOISE 0.02
#define MOST_ROUNDS 40
#define SPIKE_CHANCE 0.05

struct conditions {
	size_t workloads;
	double slowdown; /* of the first workload */
	double margin_pct;
	bool spikes; /* of 10 to 60% */
	bool two_boards;
	double correlation; /* between neighbouring runs of a side */
	bool only_first;    /* the others share the level, but are not run */
	unsigned short seed[3];
};

struct rates {
	double found_pct, alarm_pct, same_pct; /* of the first; of any other; of the first */
	double mean_rounds, found_by_pct[MOST_ROUNDS + 1];
};

static void draw_side(struct conditions *conditions, double mean, double *times)
{
	double noise = 0;
	for (size_t i = 0; i < MOST_ROUNDS; i++) {
		double kept = i ? conditions->correlation : 0;
		double radius = sqrt(-2 * log(1 - erand48(conditions->seed)));
		noise = kept * noise +
			sqrt(1 - kept * kept) * radius * cos(2 * M_PI * erand48(conditions->seed));
		times[i] = mean * (1 + NOISE * noise);
		if (conditions->spikes && erand48(conditions->seed) < SPIKE_CHANCE)
			times[i] *= 1.1 + 0.5 * erand48(conditions->seed);
	}
}

static struct judgement run_workload(struct conditions *conditions, double slowdown)
{
	double a[MOST_ROUNDS], b[MOST_ROUNDS];
	draw_side(conditions, 100, a);
	draw_side(conditions, 100 * (1 + slowdown), b);
	CLEANUP(looks_deinit) struct looks looks = looks_plan(MOST_ROUNDS, JUDGE_ALPHA);
	for (const struct planned_look *look = looks.items;; look++) {
		struct judgement judgement =
			judge((struct observations){ a, look->round },
			      (struct observations){ b, look->round },
			      (struct judging_rules){ true, false, conditions->workloads,
						      conditions->margin_pct,
						      .shares_noise = !conditions->two_boards,
						      .look_level = look->level });
		if (look->round == MOST_ROUNDS || judgement_is_final(&judgement, NAN))
			return judgement;
	}
}

/* SIMULATION_SCALE multiplies the trials, for the figures of the manual. */
static struct rates simulate(struct conditions conditions, int trials)
{
	trials *= (int)strtol(getenv("SIMULATION_SCALE") ?: "1", NULL, 10);
	struct rates rates = { 0 };
	double each = 100.0 / trials;
	for (int trial = 0; trial < trials; trial++) {
		struct judgement first = run_workload(&conditions, conditions.slowdown);
		bool alarm = !conditions.slowdown && first.outcome <= OUTCOME_BETTER;
		for (size_t i = 1; i < conditions.workloads && !conditions.only_first; i++)
			alarm |= run_workload(&conditions, 0).outcome <= OUTCOME_BETTER;
		rates.alarm_pct += each * alarm;
		rates.same_pct += each * (first.outcome == OUTCOME_SAME);
		rates.mean_rounds += (double)first.runs_a / trials;
		for (size_t i = first.runs_a; i <= MOST_ROUNDS && first.outcome == OUTCOME_WORSE;
		     i++)
			rates.found_by_pct[i] += each;
	}
	rates.found_pct = rates.found_by_pct[MOST_ROUNDS];
	print_message(
		"%zu workloads, %g slower, margin %g%s%s, AR(%g), %d trials: alarms %.1f%%, same "
		"%.1f%%, found %.1f%% (by 6: %.1f%%, by 11: %.1f%%), %.1f rounds\n",
		conditions.workloads, conditions.slowdown, conditions.margin_pct,
		conditions.spikes ? ", spikes" : "", conditions.two_boards ? ", two boards" : "",
		conditions.correlation, trials, rates.alarm_pct, rates.same_pct, rates.found_pct,
		rates.found_by_pct[6], rates.found_by_pct[11], rates.mean_rounds);
	return rates;
}

TEST(any_plan_spends_the_level_once_and_ends_at_the_last_round)
{
	for (int64_t most = 1; most <= 2000; most++) {
		CLEANUP(looks_deinit) struct looks looks = looks_plan(most, 0.05);
		double sum = 0;
		for (size_t i = 0; i < looks.count; i++) {
			assert_true(looks.items[i].level > 0);
			assert_true(!i || looks.items[i].round > looks.items[i - 1].round);
			sum += looks.items[i].level;
		}
		assert_true(fabs(sum - 0.05) < 1e-12);
		assert_int_equal(looks.items[looks.count - 1].round, most);
	}
}

/* Without the margin for "same", which would hide some. */
TEST(false_alarms_stay_below_five_percent)
{
	assert_true(simulate((struct conditions){ 1 }, 1000).alarm_pct <= 5);
	assert_true(simulate((struct conditions){ 1, .spikes = true }, 1000).alarm_pct <= 5);
}

TEST(so_they_do_among_twenty_workloads)
{
	assert_true(simulate((struct conditions){ 20, 0, 2 }, 100).alarm_pct <= 5);
	assert_true(simulate((struct conditions){ 20, 0, 2, .spikes = true }, 100).alarm_pct <= 5);
}

TEST(a_large_change_takes_six_rounds_and_a_small_one_eleven)
{
	assert_true(simulate((struct conditions){ 1, 0.2, 2 }, 1000).found_by_pct[6] >= 98);
	struct rates small = simulate((struct conditions){ 1, 0.04, 2 }, 1000);
	assert_true(small.found_pct >= 99 && small.mean_rounds <= 11);
	assert_true(simulate((struct conditions){ 1, 0.04, 2, .spikes = true }, 500).found_pct >=
		    95);
}

TEST(one_slow_workload_among_twenty_is_found)
{
	assert_true(
		simulate((struct conditions){ 20, 0.04, 2, .only_first = true }, 500).found_pct >=
		90);
}

TEST(equal_sides_are_mostly_called_the_same)
{
	assert_true(simulate((struct conditions){ 1, 0, 2 }, 500).same_pct >= 80);
}

TEST(two_boards_that_drift_do_not_end_the_rounds_early)
{
	struct conditions boards = { 1, 0, 2, .two_boards = true, .correlation = 0.9 };
	assert_true(simulate(boards, 300).alarm_pct <= 5);
	boards.correlation = 0.5;
	assert_true(simulate(boards, 300).alarm_pct <= 5);
	boards.correlation = 0;
	assert_true(simulate(boards, 200).same_pct >= 70);
	boards.slowdown = 0.2;
	assert_true(simulate(boards, 200).mean_rounds <= 17);
	boards.slowdown = 0.04;
	assert_true(simulate(boards, 200).found_pct >= 95);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(any_plan_spends_the_level_once_and_ends_at_the_last_round),
		cmocka_unit_test(false_alarms_stay_below_five_percent),
		cmocka_unit_test(so_they_do_among_twenty_workloads),
		cmocka_unit_test(a_large_change_takes_six_rounds_and_a_small_one_eleven),
		cmocka_unit_test(one_slow_workload_among_twenty_is_found),
		cmocka_unit_test(equal_sides_are_mostly_called_the_same),
		cmocka_unit_test(two_boards_that_drift_do_not_end_the_rounds_early),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
