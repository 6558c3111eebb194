/*
 * The search of -bisect in simulation, on histories whose steps are known. With a number as its
 * argument, it prints the rates of so many trials of each kind instead.
 */
#include "unit.h"

#include "bisect/search.h"

#include <math.h>
#include <stdio.h>

#define COMMITS 64
#define MOST_ROUNDS 40

struct history {
	const char *name;
	double steps[2]; /* logarithms, each at a commit of its own */
	double slide;	 /* over all commits */
	double noise;
	double drift;	/* each run's step of a random walk, which also jumps now and then */
	double spikes;	/* the chance of a run that is 10 to 60% slower */
	double offsets; /* of each build */
	double broken;	/* the chance that a commit does not build */
	size_t at;	/* of the first step; 0: anywhere */
	size_t commits; /* after the good end; 0: COMMITS */
};

struct world {
	const struct history *history;
	unsigned short seed[3];
	size_t guilty[2];
	double levels[COMMITS + 1], weather;
	size_t builds, runs;
};

struct rates {
	double right, wrong; /* in percent, as are the answers */
	double answers[ANSWER_SPREAD + 1];
	double both_named, range_holds;
	double undoubted;   /* one commit is named, with no word of doubt */
	double rest_missed; /* one commit is named, and the interval of the others is wrong */
	double builds, runs;
};

static double normal(struct world *world)
{
	double radius = sqrt(-2 * log(1 - erand48(world->seed)));
	return radius * cos(2 * M_PI * erand48(world->seed));
}

static double run(struct world *world, size_t commit)
{
	const struct history *history = world->history;
	world->runs++;
	world->weather +=
		history->drift * (normal(world) + 0.2) * (erand48(world->seed) < 0.02 ? 20 : 1);
	double time = exp(world->levels[commit] + world->weather + history->noise * normal(world));
	return erand48(world->seed) < history->spikes ? time * (1.1 + 0.5 * erand48(world->seed))
						      : time;
}

static void make_history(struct world *world, size_t last)
{
	const struct history *history = world->history;
	world->guilty[0] = history->at ?: 1 + (size_t)nrand48(world->seed) % last;
	do
		world->guilty[1] = 1 + (size_t)nrand48(world->seed) % last;
	while (history->steps[1] && world->guilty[1] == world->guilty[0]);
	for (size_t i = 0; i <= last; i++)
		world->levels[i] = history->steps[0] * (i >= world->guilty[0]) +
				   history->steps[1] * (i >= world->guilty[1]) +
				   history->slide * (double)i / (double)last +
				   history->offsets * normal(world);
}

static void measure(struct world *world, struct search *search, size_t a, size_t b)
{
	struct paired_round round = { (int64_t)search->round_count + 1, a, b };
	bool a_leads = nrand48(world->seed) & 1;
	round.value_a = a_leads ? run(world, a) : 0;
	round.value_b = run(world, b);
	round.value_a = a_leads ? round.value_a : run(world, a);
	*ARRAY_PUSH(search->rounds, search->round_count) = round;
	struct trial *trial = &search->trials[search->trial_count - 1];
	trial->rounds += trial->is_open;
}

static void play(struct world *world, struct search *search, struct search_state *state)
{
	for (search_advance(search, state); state->move != MOVE_NONE;
	     search_advance(search, state)) {
		search_state_deinit(state);
		bool is_end = !state->a || state->a + 1 == search->count;
		if (state->move == MOVE_BUILD) {
			assert_int_equal(search->commits[state->a].state, COMMIT_UNBUILT);
			search->commits[state->a].state =
				!is_end && erand48(world->seed) < world->history->broken
					? COMMIT_SKIPPED
					: COMMIT_BUILT;
			world->builds++;
		} else if (state->move == MOVE_BEGIN_TRIAL) {
			search->trials[search->trial_count++] =
				(struct trial){ state->a,
						state->b,
						(int64_t)search->round_count + 1,
						0,
						state->same_within_pct,
						true };
		} else if (state->move == MOVE_END_TRIAL) {
			search->trials[search->trial_count - 1].is_open = false;
		} else {
			measure(world, search, state->a, state->b);
		}
	}
}

static void add_outcome(struct world *world, double share, struct rates *rates)
{
	const struct history *history = world->history;
	size_t last = history->commits ?: COMMITS;
	make_history(world, last);
	CLEANUP(looks_deinit) struct looks looks = looks_plan(MOST_ROUNDS, JUDGE_ALPHA);
	struct searched_commit commits[COMMITS + 1] = { 0 };
	struct trial trials[SEARCH_MAX_TRIALS];
	struct search search = { commits, last + 1, .trials = trials, .looks = &looks,
				 .rules = { .paired = true,
					    .comparisons = 1,
					    .same_within_pct = 2,
					    .shares_noise = true } };
	CLEANUP(search_state_deinit) struct search_state state;
	play(world, &search, &state);
	free(search.rounds);

	size_t named = 0;
	for (size_t i = 0; i < state.step_count; i++)
		for (size_t step = 0; step < 2; step++)
			named += history->steps[step] &&
				 trials[state.steps[i]].after == world->guilty[step];
	rates->answers[state.answer] += 100 * share;
	if (state.answer == ANSWER_COMMIT) {
		*(named ? &rates->right : &rates->wrong) += 100 * share;
		rates->undoubted += 100 * share * (parts_most_rest(state.parts) <= MINOR_SHARE);
		const double *levels = world->levels;
		size_t at = trials[state.steps[0]].after;
		double rest = levels[last] - levels[at] + levels[at - 1] - levels[0];
		rates->rest_missed +=
			100 * share *
			(rest < state.parts.rest.low - 1e-9 || rest > state.parts.rest.high + 1e-9);
	}
	rates->both_named += 100 * share * (named == 2 && state.step_count == 2);
	if (state.answer == ANSWER_SKIPPED_RANGE || state.answer == ANSWER_NOISY_RANGE)
		rates->range_holds += 100 * share * (state.probabilities[world->guilty[0]] > 0.005);
	rates->builds += share * (double)world->builds;
	rates->runs += share * (double)world->runs;
}

static struct rates simulate(struct history history, unsigned count)
{
	struct rates rates = { 0 };
	for (unsigned trial = 0; trial < count; trial++) {
		struct world world = { &history, { 20, (unsigned short)(trial * 7919), trial } };
		add_outcome(&world, 1.0 / count, &rates);
	}
	return rates;
}

enum {
	STEADY,
	DRIFT,
	SPIKES,
	OFFSETS,
	FASTER,
	BROKEN,
	NO_STEP,
	TWO_STEPS,
	TWO_SMALL_STEPS,
	UNEQUAL,
	REVERTED,
	SLIDE,
	SMALL_SLIDE,
	FAINT,
};

static const struct history histories[] = {
	[STEADY] = { "4% step", { 0.04 }, .noise = 0.02 },
	[DRIFT] = { "4% step, drift", { 0.04 }, .noise = 0.02, .drift = 0.003 },
	[SPIKES] = { "4% step, spikes", { 0.04 }, .noise = 0.02, .spikes = 0.05 },
	[OFFSETS] = { "4% step, builds vary by 0.5%", { 0.04 }, .noise = 0.02, .offsets = 0.005 },
	[FASTER] = { "20% faster", { -0.22 }, .noise = 0.02 },
	[BROKEN] = { "4% step, a fifth do not build", { 0.04 }, .noise = 0.02, .broken = 0.2 },
	[NO_STEP] = { "no step, drift", .noise = 0.02, .drift = 0.003 },
	[TWO_STEPS] = { "two 4% steps", { 0.04, 0.04 }, .noise = 0.02 },
	[TWO_SMALL_STEPS] = { "two 2% steps", { 0.02, 0.02 }, .noise = 0.02 },
	[UNEQUAL] = { "28% and 14% in 8 commits, 12% noise",
		      { 0.28, 0.14 },
		      .noise = 0.12,
		      .commits = 8 },
	[REVERTED] = { "10% up, 5% down", { 0.1, -0.05 }, .noise = 0.02 },
	[SLIDE] = { "10% slide", .slide = 0.1, .noise = 0.02 },
	[SMALL_SLIDE] = { "4% slide", .slide = 0.04, .noise = 0.02 },
	[FAINT] = { "2% step", { 0.02 }, .noise = 0.02 },
};

TEST(one_step_is_found_at_little_cost_also_under_drift)
{
	for (int kind = STEADY; kind <= DRIFT; kind++) {
		struct rates rates = simulate(histories[kind], 60);
		assert_true(rates.right >= 95 && rates.wrong <= 2);
		assert_true(rates.rest_missed <= 5);
		assert_true(rates.builds <= 10 && rates.runs <= 120);
	}
}

TEST(spikes_and_broken_commits_blame_nobody_else)
{
	struct rates rates = simulate(histories[SPIKES], 20);
	assert_true(rates.right >= 85 && !rates.wrong);
	rates = simulate(histories[BROKEN], 20);
	assert_true(rates.answers[ANSWER_SKIPPED_RANGE] >= 10 && !rates.wrong);
	assert_true(rates.right + rates.range_holds >= 90);
}

TEST(a_step_is_found_at_either_end_of_any_range)
{
	static const size_t places[][2] = { { 1, 1 }, { 1, 2 }, { 2, 2 }, { 1, 64 }, { 64, 64 } };
	for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
		struct history history = histories[FASTER];
		history.at = places[i][0];
		history.commits = places[i][1];
		assert_true(simulate(history, 4).right == 100);
	}
}

TEST(what_is_not_one_step_has_no_culprit)
{
	assert_true(!simulate(histories[NO_STEP], 20).answers[ANSWER_COMMIT]);
	assert_true(simulate(histories[TWO_STEPS], 5).both_named >= 80);
	assert_true(simulate(histories[REVERTED], 5).both_named >= 80);
	assert_true(simulate(histories[SLIDE], 5).answers[ANSWER_SLIDE] >= 80);
	/* Rounds that say little of the other commits do not clear them. */
	struct history noisy = { .steps = { -0.3, -0.3 }, .noise = 0.15, .commits = 3 };
	struct rates rates = simulate(noisy, 20);
	assert_true(rates.right <= 10 && !rates.undoubted);
	/* A third of the change is not passed over in silence, though the noise may hide it. */
	rates = simulate(histories[UNEQUAL], 8);
	assert_true(rates.right > 0 && !rates.undoubted);
}

static void print_rates(unsigned count)
{
	puts("history,right,wrong,range,range holds it,steps,both named,slide,spread,nobody,named without doubt,rest outside its interval,builds,runs");
	for (size_t i = 0; i < ARRAY_SIZE(histories); i++) {
		struct rates rates = simulate(histories[i], i <= DRIFT ? count : count / 4);
		const double *answers = rates.answers;
		printf("\"%s\",%.1f,%.1f,%.1f,%.1f,%.1f,%.1f,%.1f,%.1f,%.1f,%.1f,%.1f,%.1f,%.1f\n",
		       histories[i].name, rates.right, rates.wrong,
		       answers[ANSWER_SKIPPED_RANGE] + answers[ANSWER_NOISY_RANGE],
		       rates.range_holds, answers[ANSWER_STEPS], rates.both_named,
		       answers[ANSWER_SLIDE], answers[ANSWER_SPREAD],
		       answers[ANSWER_ENDS_SAME] + answers[ANSWER_ENDS_UNCLEAR] +
			       answers[ANSWER_ENDS_FLUKE],
		       rates.undoubted, rates.rest_missed, rates.builds, rates.runs);
	}
}

int main(int argc, char **argv)
{
	if (argc > 1) {
		print_rates((unsigned)strtoul(argv[1], NULL, 10));
		return 0;
	}
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(one_step_is_found_at_little_cost_also_under_drift),
		cmocka_unit_test(spikes_and_broken_commits_blame_nobody_else),
		cmocka_unit_test(a_step_is_found_at_either_end_of_any_range),
		cmocka_unit_test(what_is_not_one_step_has_no_culprit),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
