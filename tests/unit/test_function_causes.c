/* The rule for naming a function, on simulated programs whose truth is known. */
#include "unit.h"

#include "measures/stacks/function_causes.h"
#include "seeded.h"

#define PERIOD_NS 1000000
#define MINOR_FUNCTIONS 40

/* Like a measured one: five functions over 1%, and a third of the time in many small ones. */
static const struct {
	const char *name;
	double share;
} program[] = {
	{ "shade", 0.32 }, { "mix", 0.105 }, { "blend", 0.10 }, { "walk", 0.09 }, { "clip", 0.049 }
};
#define MINOR_SHARE 0.336

struct setting {
	double samples; /* in a run */
	int runs;
	double plant; /* what clip adds to B, as a share of a run */
	double clock; /* what everything adds to B */
	double noise; /* the deviation of a run's speed */
	bool paced;   /* samples keep step with the work, so that counts hardly vary */
};

static double uniform(uint64_t *seed)
{
	return ((double)seeded_below(seed, UINT64_C(1) << 52) + 0.5) * 0x1p-52;
}

static double normal(uint64_t *seed)
{
	double radius = sqrt(-2 * log(uniform(seed)));
	return radius * cos(2 * M_PI * uniform(seed));
}

static int64_t draw_count(uint64_t *seed, double mean, bool paced)
{
	if (paced)
		return (int64_t)(mean + uniform(seed));
	if (mean > 50)
		return llround(mean + sqrt(mean) * normal(seed));
	int64_t count = -1;
	for (double left = 1, limit = exp(-mean); left > limit; count++)
		left *= uniform(seed);
	return count;
}

static void add_run(struct sampled_runs *runs, struct setting setting, bool is_b, uint64_t *seed)
{
	AUTO(stacks) *stacks = stacks_create();
	stacks->facts.in_ns = true;
	uint32_t thread = stacks_thread(stacks, "app", 3);
	double samples =
		setting.samples * (1 + setting.noise * normal(seed) + is_b * setting.clock);
	for (size_t i = 0; i < ARRAY_SIZE(program) + MINOR_FUNCTIONS; i++) {
		bool is_minor = i >= ARRAY_SIZE(program);
		char minor[] = { 'p', (char)('0' + i), '\0' };
		const char *name = is_minor ? minor : program[i].name;
		double share = is_minor ? MINOR_SHARE / MINOR_FUNCTIONS : program[i].share;
		share += is_b && !strcmp(name, "clip") ? setting.plant : 0;
		int64_t count = draw_count(seed, samples * share, setting.paced);
		uint32_t function = stacks_function(
			stacks, (struct frame_name){ name, strlen(name), "app", 3 });
		stacks_add_stack(stacks, thread, &function, 1, count, count * PERIOD_NS);
	}
	assert_ok(sampled_runs_add(runs, stacks));
}

/* In percent of the trials. */
struct outcomes {
	double significant, named;	    /* any function */
	double first, named_alone, covered; /* the plant */
	double other_named;
};

static struct outcomes simulate(struct setting setting, int trials)
{
	uint64_t seed = 19;
	struct outcomes outcomes = { 0 };
	double each = 100.0 / trials;
	for (int trial = 0; trial < trials; trial++) {
		CLEANUP(sampled_runs_deinit) struct sampled_runs a = { 0 };
		CLEANUP(sampled_runs_deinit) struct sampled_runs b = { 0 };
		for (int run = 0; run < setting.runs; run++) {
			add_run(&a, setting, false, &seed);
			add_run(&b, setting, true, &seed);
		}
		AUTO(function_causes) *causes = NULL;
		assert_ok(function_causes_find(
			&a, &b, &(struct cause_question){ .matching.labels = { "A", "B" } },
			&causes));
		bool is_first = !strcmp(causes->items->row->name, "clip");
		outcomes.significant += each * causes->items->significant;
		outcomes.named += each * (causes->named > 0);
		outcomes.first += each * is_first;
		outcomes.named_alone += each * (is_first && causes->named == 1);
		outcomes.other_named += each * (causes->named > is_first);
		double truth = setting.plant * setting.samples * PERIOD_NS;
		for (const struct function_cause *cause = causes->items;
		     cause < causes->items + causes->count; cause++)
			outcomes.covered +=
				each * (!strcmp(cause->row->name, "clip") &&
					cause->shift.low <= truth && truth <= cause->shift.high);
	}
	print_message(
		"%4.0f samples, %2d runs, plant %.3f, clock %.2f, noise %.2f%s: significant %.1f, named %.1f, first %.1f, alone %.1f, other %.1f, covered %.1f\n",
		setting.samples, setting.runs, setting.plant, setting.clock, setting.noise,
		setting.paced ? ", paced" : "", outcomes.significant, outcomes.named,
		outcomes.first, outcomes.named_alone, outcomes.other_named, outcomes.covered);
	return outcomes;
}

#ifndef TRIALS
#define TRIALS 1
#endif

TEST(a_against_a_names_something_in_at_most_5_percent)
{
	const struct setting settings[] = {
		{ 130, 3, .noise = 0.02 },
		{ 130, 3, .paced = true },
		{ 520, 6, .noise = 0.02 },
		{ 2090, 6, .noise = 0.1 },
	};
	for (size_t i = 0; i < ARRAY_SIZE(settings); i++)
		assert_true(simulate(settings[i], 300 * TRIALS).named <= 5);
}

TEST(a_plant_ranks_first_and_its_interval_holds_the_truth)
{
	struct outcomes few =
		simulate((struct setting){ 520, 6, .plant = 0.024, .noise = 0.02 }, 100 * TRIALS);
	assert_true(few.first >= 75 && few.covered >= 90 && few.other_named <= 5);
	struct outcomes many =
		simulate((struct setting){ 2090, 6, .plant = 0.024, .noise = 0.02 }, 100 * TRIALS);
	assert_true(many.first >= 98 && many.named_alone >= 94 && many.covered >= 90);
}

TEST(a_slower_clock_names_nothing_and_hides_no_plant)
{
	struct setting slower = { 2090, 6, .clock = 0.15, .noise = 0.01 };
	struct outcomes alike = simulate(slower, 100 * TRIALS);
	assert_true(alike.significant >= 95 && alike.named <= 5);
	slower.plant = 0.1;
	assert_true(simulate(slower, 50 * TRIALS).named_alone >= 90);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_against_a_names_something_in_at_most_5_percent),
		cmocka_unit_test(a_plant_ranks_first_and_its_interval_holds_the_truth),
		cmocka_unit_test(a_slower_clock_names_nothing_and_hides_no_plant),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
