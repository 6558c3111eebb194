/*
 * The search along one line of commits: measurements in, the next move or the answer out. It keeps
 * no state and does nothing, so harvest, -resume, analyze and the simulations all go the same way.
 *
 * A trial of the ends comes first. Then each round is of the two builds that tell most (shapes.h),
 * and a commit is built only once it is all but sure which gap holds a step. When that gap is down
 * to one commit, it gets a trial against its parent. A step counts only if its trial bears it out,
 * and the search goes on until the steps account for the change between the ends.
 */
#pragma once

#include "bisect/shapes.h"
#include "stats/looks.h"
#include "verdict/judge.h"

#define SEARCH_MAX_TRIALS 12
/* Rounds outside trials, for each that a trial may have. */
#define SEARCH_ROUNDS_FACTOR 5

enum build_state {
	COMMIT_UNBUILT,
	COMMIT_BUILT,
	COMMIT_SKIPPED, /* it does not build, or crashes */
};

struct searched_commit {
	enum build_state state;
	uint32_t products; /* the same for identical builds; 0 if that is not known */
	bool has_run;
};

/* Commits go by their places in the line, and @a is the earlier. */
struct paired_round {
	int64_t round;
	size_t a, b;
	double value_a, value_b;
};

struct trial {
	size_t before, after;
	int64_t first_round, rounds;
	double same_within_pct;
	bool is_open; /* only the last may be */
};

enum picture_match {
	PICTURES_UNKNOWN,
	PICTURES_ALIKE,
	PICTURES_DIFFER,
};

struct search {
	struct searched_commit *commits;
	size_t count;
	struct paired_round *rounds;
	size_t round_count;
	struct trial *trials; /* the first is of the ends */
	size_t trial_count;

	const struct looks *looks;
	struct judging_rules rules; /* but for the look's level */
	bool is_incomparable;	    /* the ends do unlike work, say */
	/* On a branch: the logarithm of the change that its merge made; else 0. */
	double merge_change;

	/* May be NULL. With @only_pictures, nothing else is looked at. */
	enum picture_match (*pictures)(void *context, size_t a, size_t b);
	void *context;
	bool only_pictures;
};

enum search_move {
	MOVE_BUILD,   /* the commit a */
	MOVE_MEASURE, /* a round of a and b */
	MOVE_BEGIN_TRIAL,
	MOVE_END_TRIAL,
	MOVE_NONE,
};

enum search_answer {
	ANSWER_UNFINISHED,
	ANSWER_END_SKIPPED,
	ANSWER_ENDS_IDENTICAL,
	ANSWER_ENDS_SAME, /* or a branch made less than half of its merge's change */
	ANSWER_ENDS_UNCLEAR,
	ANSWER_ENDS_FLUKE, /* later rounds did not bear their trial out */
	ANSWER_COMMIT,
	ANSWER_SKIPPED_RANGE,
	ANSWER_NOISY_RANGE,
	ANSWER_STEPS,
	ANSWER_SLIDE,
	ANSWER_SPREAD, /* steps or a slide: the noise hides which */
};

struct search_state {
	enum search_move move;
	size_t a, b;
	double same_within_pct; /* for a trial that begins */

	enum search_answer answer;
	bool by_pictures;
	size_t steps[SEARCH_MAX_TRIALS]; /* their trials, in the order of the line */
	size_t step_count;
	double rest;		     /* the probability that there is more than those */
	bool has_rest;		     /* and that it is too high to pass over */
	size_t slide_from, slide_to; /* commits */
	struct change_parts parts;   /* of an answer with steps, unless it is by pictures */
	/* For each commit, or NULL while the ends are not known to differ: the probability that it
	 * made a step; the logarithm of its metric over the good end's, or NaN. */
	double *probabilities, *levels;
};

void search_advance(const struct search *search, struct search_state *state);
void search_state_deinit(struct search_state *state);

/* As the verdict on its rounds has it. */
struct judgement trial_judge(const struct search *search, const struct trial *trial);
