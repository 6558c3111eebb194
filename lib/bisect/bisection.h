/*
 * The bisection of one workload, as a result directory has it: its runs become the rounds of a
 * search (search.h). Where that names a merge, the search goes on along each branch that it brought
 * in, from where that forked; if none of them makes the change, the merge itself does.
 */
#pragma once

#include "bisect/search.h"
#include "results/bisection_record.h"
#include "verdict/comparison.h"

/* A line of the record, and where its search stands. */
struct searched_line {
	size_t index;
	const struct line_record *record;
	struct search search;
	struct search_state state;
	size_t *trial_indexes; /* among the record's, for each of the search's */
	struct bisection *bisection;
};

static inline const struct trial *trial_of_step(const struct searched_line *line, size_t step)
{
	return &line->search.trials[line->state.steps[step]];
}

struct bisection {
	const struct manifest *manifest;
	const char *dir, *source;

	const char *name;     /* of the workload */
	struct metric metric; /* its name is NULL until a run has given one */
	struct bisected_run {
		size_t record; /* among the manifest's runs */
		double value;  /* NaN if it gave none */
		const char *failure;
	} * runs;
	size_t run_count;
	int64_t last_round;

	/* All that were searched, in that order. They last until the next update. */
	struct searched_line **lines;
	size_t line_count;
	const struct searched_line *current; /* has the next move, or the answer */
	const char *unlisted_merge;	     /* whose branches must be added to the record first */
	const struct searched_line *outer;   /* named the merge that brought in the current line */
	const struct searched_line *unclear; /* a branch of the named merge that may be guilty */

	size_t records_read;
	struct names checks; /* each costs a verdict, and so is made once */
	int *check_results;
	struct arena arena;
};

/* Reads nothing yet. The arguments must outlive it, and the manifest must be a bisection's. */
struct bisection *bisection_create(const struct manifest *manifest, const char *dir,
				   const char *source);
void bisection_destroy(struct bisection *bisection);
DEFINE_AUTO(bisection)

/* Takes in what the manifest has gained, which must have been saved, and searches again. */
MUST_CHECK struct error *bisection_update(struct bisection *bisection);

/* Why a commit is skipped, in one line; NULL if it is not. It lasts as long as the bisection. */
const char *bisection_skip_reason(struct bisection *bisection, const char *hash);

/* The first and last commit of a line between which the rest of the change is all but sure to be.
 */
void line_in_question(const struct searched_line *line, size_t *first, size_t *last);

/* How the change between GOOD and BAD divides. False unless steps of the metric are the answer. */
bool bisection_parts(const struct bisection *bisection, struct change_parts *parts);

/* Of the trial that the current line rests on: that of its one step, else of its ends. */
const struct trial_record *bisection_deciding_trial(const struct bisection *bisection);
const struct trial_record *line_trial(const struct searched_line *line, size_t trial);

MUST_CHECK struct error *trial_verdict(const struct bisection *bisection,
				       const struct trial_record *trial, struct verdict **out);
