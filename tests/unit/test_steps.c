/* What a history shows in simulation. BOARDPROF_TRIALS multiplies the trials, and prints the rates.
 */
#include "unit.h"

#include "stats/means.h"
#include "stats/robust.h"
#include "stats/steps.h"

#include <math.h>
#include <stdio.h>

#define ALPHA 0.05
#define RUNS 6
#define RUN_NOISE 0.02
#define MOST_NIGHTS 365

struct lab {
	const char *name;
	size_t nights, workloads;
	double night_noise, shared_noise, correlation; /* the last: of that between nights */
	bool one_odd_night;			       /* 20% slower, for all workloads */
	double odd_chance; /* of each night of each workload: 5 to 30% */
	struct {
		size_t from, to; /* the first night that has a part of it, and all of it */
		double size;
	} changes[2]; /* of the first workload */
	unsigned short seed[3];
};

struct tally {
	double any_pct; /* of histories, with a step or a slide in any workload */
	/* Of the first workload: its changes and no others, of the right kind and within 3 nights;
	 * and of those, how often the first has the very night, a range and an interval that hold.
	 */
	double found_pct, exact_pct, placed_pct, covered_pct;
};

static double normal(struct lab *lab)
{
	return sqrt(-2 * log(1 - erand48(lab->seed))) * cos(2 * M_PI * erand48(lab->seed));
}

static size_t trials_for(size_t usual)
{
	const char *factor = getenv("BOARDPROF_TRIALS");
	return usual * (factor ? strtoul(factor, NULL, 10) : 1);
}

/* Medians of nights are drawn from a pool, as making each anew would take most of the time. */
static double night_of_runs(struct lab *lab)
{
	static double pool[1 << 14];
	static size_t filled;
	for (struct lab own = { .seed = { 7 } }; filled < ARRAY_SIZE(pool); filled++) {
		double runs[RUNS];
		for (size_t i = 0; i < RUNS; i++)
			runs[i] = 1 + RUN_NOISE * normal(&own);
		pool[filled] = log(median_sorting(runs, RUNS));
	}
	return pool[nrand48(lab->seed) % ARRAY_SIZE(pool)];
}

static void draw_workload(struct lab *lab, const double *shared, bool changes, double *values)
{
	double weather = 0;
	for (size_t night = 0; night < lab->nights; night++) {
		double kept = night ? lab->correlation : 0;
		if (lab->night_noise)
			weather = kept * weather + sqrt(1 - kept * kept) * normal(lab);
		values[night] = shared[night] + lab->night_noise * weather + night_of_runs(lab);
		if (lab->odd_chance && erand48(lab->seed) < lab->odd_chance)
			values[night] += 0.05 + 0.25 * erand48(lab->seed);
		for (size_t i = 0; i < ARRAY_SIZE(lab->changes) && changes; i++) {
			size_t from = lab->changes[i].from, to = lab->changes[i].to;
			if (night >= from)
				values[night] += lab->changes[i].size *
						 fmin(1, (double)(night - from + 1) /
								 (double)(to - from + 1));
		}
	}
}

static void score(const struct lab *lab, const struct level_changes *found, struct tally *tally)
{
	size_t count = (lab->changes[0].size != 0) + (lab->changes[1].size != 0);
	if (!count || found->count != count)
		return;
	for (size_t i = 0; i < count; i++) {
		bool slides = lab->changes[i].to > lab->changes[i].from;
		if (found->items[i].is_slide != slides ||
		    (!slides && fabs((double)found->items[i].at - (double)lab->changes[i].to) > 3))
			return;
	}
	const struct level_change *first = found->items;
	size_t night = lab->changes[0].to;
	double size = lab->changes[0].size;
	tally->found_pct++;
	tally->exact_pct += first->at == night;
	tally->placed_pct += first->earliest <= night && night <= first->latest;
	tally->covered_pct += first->size.low <= size && size <= first->size.high;
}

/* Beside a change, the other workloads only share the level. */
static struct tally simulate(struct lab lab, size_t trials)
{
	struct tally tally = { 0 };
	trials = trials_for(trials);
	for (size_t trial = 0; trial < trials; trial++) {
		double shared[MOST_NIGHTS], values[MOST_NIGHTS];
		for (size_t night = 0; night < lab.nights; night++)
			shared[night] = lab.shared_noise ? lab.shared_noise * normal(&lab) : 0;
		shared[nrand48(lab.seed) % lab.nights] += lab.one_odd_night ? 0.2 : 0;
		bool any = false;
		for (size_t i = 0; i < (lab.changes[0].size ? 1 : lab.workloads); i++) {
			draw_workload(&lab, shared, !i, values);
			CLEANUP(level_changes_deinit)
			struct level_changes found =
				steps_find((struct observations){ values, lab.nights }, 0,
					   ALPHA / (double)lab.workloads);
			any |= found.count > 0;
			score(&lab, &found, &tally);
		}
		tally.any_pct += any;
	}
	double of_found = 100 / fmax(tally.found_pct, 1), of_all = 100 / (double)trials;
	tally = (struct tally){ tally.any_pct * of_all, tally.found_pct * of_all,
				tally.exact_pct * of_found, tally.placed_pct * of_found,
				tally.covered_pct * of_found };
	if (getenv("BOARDPROF_TRIALS"))
		printf("rates\t%s\t%zu\t%zu\t%.1f\t%.1f\t%.1f\t%.1f\t%.1f\n", lab.name, lab.nights,
		       lab.workloads, tally.any_pct, tally.found_pct, tally.exact_pct,
		       tally.placed_pct, tally.covered_pct);
	return tally;
}

static void steady_histories_rarely_show_a_step(void **state)
{
	(void)state;
	const struct lab labs[] = {
		{ "steady", 40, 1 },
		{ "steady", 6, 1 },
		{ "steady", 10, 5 },
		{ "steady", 40, 50 },
		{ "steady", 365, 1 },
		{ "1% from night to night", 40, 50, .night_noise = 0.01 },
		{ "2% shared weather", 40, 50, .shared_noise = 0.02 },
		{ "one odd night", 40, 50, .night_noise = 0.01, .one_odd_night = true },
		{ "one odd night", 10, 5, .one_odd_night = true },
		{ "1% weather that lasts", 40, 1, .night_noise = 0.01, .correlation = 0.5 },
	};
	double worst = 0;
	for (size_t i = 0; i < ARRAY_SIZE(labs); i++) {
		size_t trials = labs[i].nights * labs[i].workloads > 100 ? 60 : 600;
		worst = fmax(worst, simulate(labs[i], trials).any_pct);
	}
	assert_true(worst <= 5);
	/* The manual states these as limits. */
	const struct lab harder[] = {
		{ "5% of nights are odd", 40, 50, .odd_chance = 0.05 },
		{ "1% weather that lasts", 40, 50, .night_noise = 0.01, .correlation = 0.5 },
	};
	assert_true(simulate(harder[0], 60).any_pct <= 12 && simulate(harder[1], 60).any_pct <= 35);
}

static void a_step_of_3_percent_is_found(void **state)
{
	(void)state;
	const struct lab labs[] = {
		{ "3% step", 40, 1, .changes = { { 20, 20, 0.03 } } },
		{ "3% step", 40, 50, .changes = { { 20, 20, 0.03 } } },
		{ "3% step, 8 nights ago", 40, 50, .changes = { { 32, 32, -0.03 } } },
		{ "3% step, 1% from night to night", 40, 1, .night_noise = 0.01,
		  .changes = { { 20, 20, 0.03 } } },
		{ "3% step, one odd night", 40, 1, .one_odd_night = true,
		  .changes = { { 20, 20, 0.03 } } },
	};
	struct tally tallies[ARRAY_SIZE(labs)];
	for (size_t i = 0; i < ARRAY_SIZE(labs); i++)
		tallies[i] = simulate(labs[i], 300);
	for (size_t i = 0; i < ARRAY_SIZE(labs); i++) {
		assert_true(tallies[i].found_pct >= (labs[i].night_noise ? 85 : 95));
		assert_true(tallies[i].placed_pct >= 93 && tallies[i].covered_pct >= 90);
	}
}

static void other_shapes_are_told_apart(void **state)
{
	(void)state;
	const struct lab labs[] = {
		{ "two 4% steps", 40, 1, .changes = { { 13, 13, 0.04 }, { 27, 27, 0.04 } } },
		{ "5% step, undone 5 nights on", 40, 1,
		  .changes = { { 18, 18, 0.05 }, { 23, 23, -0.05 } } },
		{ "8% slide", 40, 1, .changes = { { 1, 39, 0.08 } } },
		{ "30% slide", 100, 1, .changes = { { 30, 70, 0.3 } } },
		{ "10% step, 3 nights ago", 40, 50, .changes = { { 37, 37, 0.1 } } },
		{ "10% step", 8, 1, .changes = { { 4, 4, 0.1 } } },
	};
	double worst = 100;
	for (size_t i = 0; i < ARRAY_SIZE(labs); i++)
		worst = fmin(worst, simulate(labs[i], 100).found_pct);
	assert_true(worst >= 85);
}

static void exact_and_rounded_values(void **state)
{
	(void)state;
	const double values[] = { 1, 1, 1, 1, 1, 1.01, 1.01, 1.01, 1.01, 5 };
	struct observations series = { values, ARRAY_SIZE(values) };
	CLEANUP(level_changes_deinit) struct level_changes exact = steps_find(series, 0, ALPHA);
	assert_int_equal(exact.count, 1);
	assert_true(exact.items->earliest == 5 && exact.items->latest == 5 && exact.is_odd[9]);
	assert_true(fabs(exact.items->size.estimate - 0.01) < 1e-5);
	CLEANUP(level_changes_deinit) struct level_changes coarse = steps_find(series, 0.01, ALPHA);
	assert_int_equal(coarse.count, 0);
}

/* By hand: a mean of 3, a variance of 2.5, and 2.7764 from a table of t for 4 degrees. */
static void a_newcomer_has_a_prediction_interval(void **state)
{
	(void)state;
	const double values[] = { 1, 2, 3, 4, 5 };
	struct shift shift = newcomer_shift((struct observations){ values, 5 }, 10, 0, ALPHA);
	assert_true(shift.estimate == 7 && fabs(shift.high - 7 - 2.7764 * sqrt(3)) < 1e-3);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(steady_histories_rarely_show_a_step),
		cmocka_unit_test(a_step_of_3_percent_is_found),
		cmocka_unit_test(other_shapes_are_told_apart),
		cmocka_unit_test(exact_and_rounded_values),
		cmocka_unit_test(a_newcomer_has_a_prediction_interval),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
