/*
 * Where along a line of builds a metric changes. The data are differences between two builds in one
 * round, so a board's drift is in none of them. Every shape that could explain them is weighed by
 * Bayes' rule: no step, one step, two steps, and an even slide, each at every place. Sizes have a
 * normal prior, and are integrated out. So is a small offset of each build, since code that has
 * merely moved runs at a slightly other speed, which no number of runs averages away.
 *
 * A gap lies between one build and the next, and has the number of the first.
 */
#pragma once

#include "stats/shift.h"

#include <stdbool.h>
#include <stddef.h>

#define SHAPES_MAX_BUILDS 40
/* A step of less than this share of the change between the ends is not looked for. */
#define MINOR_SHARE 0.25

/* The logarithm of build @b over build @a. */
struct build_difference {
	size_t a, b;
	double value;
};

struct shape_data {
	size_t count;			   /* of builds, from 2 */
	size_t commits[SHAPES_MAX_BUILDS]; /* their places in the line, rising */
	size_t twin_of[SHAPES_MAX_BUILDS]; /* the first with the same products, or itself */
	bool has_step[SHAPES_MAX_BUILDS]; /* for each gap: the shapes are what comes on top of it */
	struct build_difference *differences;
	size_t difference_count;
	double change;	    /* between the ends; not 0 */
	double least_noise; /* of a difference, as the readings are rounded */
};

/*
 * Probabilities. @none allows for minor steps, and the others count those of over half that size:
 * with one limit for both, no number of rounds would settle a step that lies on it.
 */
struct shape_odds {
	double none, slide, two_steps;
	double first_step[SHAPES_MAX_BUILDS]; /* that the earliest step lies in each gap */
	double any_step[SHAPES_MAX_BUILDS];   /* that one does */
	double slide_share[SHAPES_MAX_BUILDS];
	size_t slide_from, slide_to;	  /* builds, of the likeliest slide */
	double levels[SHAPES_MAX_BUILDS]; /* as measured, against the first */
	size_t best_a, best_b;		  /* the pair that the shapes disagree on most */
};

/* The best pair has the build @required, unless that is none of them. */
void shapes_weigh(const struct shape_data *data, size_t required, struct shape_odds *odds);

/* Logarithms with 95% intervals, from all rounds and whatever the shape. */
struct change_parts {
	struct shift whole; /* from the first build to the last */
	struct shift steps; /* in the gaps that have one */
	struct shift rest;  /* in the others, together */
};

struct change_parts shapes_divide(const struct shape_data *data);
/* Of the steps in the whole. */
double parts_share_pct(struct change_parts parts);
/* The greatest share of the whole that the rest's interval allows. */
double parts_most_rest(struct change_parts parts);
