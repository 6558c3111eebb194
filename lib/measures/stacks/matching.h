/*
 * The functions of two sides, set against each other: one row for each, with its self time in every
 * run, brought to the same amount of work. What would differ only in how it was recorded or called
 * is made alike first:
 *
 *	libraries	one that only A has meets one that only B has, if they differ in a version,
 *			share their functions, or are the programs
 *	names		a library that is stripped on one side alone is a single row on both
 *	the kernel	if any run hides it, it is a single row with each run's system time
 *	lost samples	count as if they had been like the rest
 */
#pragma once

#include "base/strlist.h"
#include "measures/stacks/sampled_runs.h"

#define NO_ROW UINT32_MAX

enum split_by {
	BY_FUNCTION,
	BY_LIBRARY,
};

enum work_measure {
	WORK_SAME,    /* all runs did the same */
	WORK_FRAMES,  /* they are scaled to A's mean count of frames */
	WORK_RATE,    /* or of what their rates count */
	WORK_UNKNOWN, /* a timer ended them, and nothing tells how far they got */
};

struct function_row {
	const char *name, *library; /* they point into the sides */
	enum code_kind kind;
	bool is_library; /* all of one, or all that has no name in it */
	bool stripped;	 /* it is the latter */
	bool seen[2];	 /* in some stack */
	double mean[2];	 /* of a run */
	double samples[2];
	struct run_weight {
		uint32_t run; /* B's follow A's */
		double weight;
	} * weights; /* scaled, and only where there is any */
	size_t weight_count;
};

struct matching_options {
	enum split_by by;
	bool fixed_duration;	/* even if the stacks do not say so */
	const double *rates[2]; /* for each run, its work in a second or 0; or NULL */
	const char *labels[2];
};

struct matching {
	const struct sampled_runs *sides[2];
	struct function_row *rows;
	size_t count;
	uint32_t *row_of[2]; /* for each function of a side's sum; or NO_ROW */
	size_t run_count;    /* of both sides */
	double *scales;	     /* that make each run's work equal */
	enum work_measure work;
	bool kernel_missing;  /* hidden, with no system times in its place */
	struct strlist notes; /* on what was made alike */
};

/* Each side has a run or more, and their weights match. */
struct matching matching_of(const struct sampled_runs *a, const struct sampled_runs *b,
			    const struct matching_options *options);
void matching_deinit(struct matching *matching);

static inline int matching_side_of(const struct matching *matching, size_t run)
{
	return run >= matching->sides[0]->count;
}

static inline const struct run_of_stacks *matching_run(const struct matching *matching, size_t run)
{
	size_t in_a = matching->sides[0]->count;
	return run < in_a ? &matching->sides[0]->runs[run] : &matching->sides[1]->runs[run - in_a];
}
