/*
 * Where the level of a series changes for good. Each value is one sample, such as a night's.
 *
 * Odd values are first drawn in towards their neighbours. The series is then cut into the stretches
 * that fit it best, and the weakest cut is undone until each one passes a t test at a level that is
 * shared among all places where it could have been. Noise is not always normal, so the ranks must
 * bear a cut out too, and values that follow their neighbours count for less. Where a ramp fits
 * better than the cuts, they are one slide. Nothing is drawn at random.
 */
#pragma once

#include "stats/shift.h"

#include <stdbool.h>

/* Fewer values at a new level cannot be told from odd ones. */
#define STEPS_LEAST_VALUES 3

struct level_change {
	size_t at; /* the first value after a step, or at the end of a slide */
	/* The range in which that of a step lies, with 95% confidence; that which a slide takes. */
	size_t earliest, latest;
	bool is_slide;
	struct shift size; /* with a 95% interval, and no p */
};

struct level_changes {
	struct level_change *items; /* in order */
	size_t count;
	double *tamed; /* the values, with the odd ones drawn in */
	bool *is_odd;
	/* The scatter within the stretches, and about the least step that would be found nine times
	 * in ten, in the middle of the series. NaN if that is too short. */
	double noise, least_step;
};

/* A steady series shows a change with a chance of at most @alpha. Its noise is taken to be at least
 * @least_noise, as where values are rounded. */
struct level_changes steps_find(struct observations series, double least_noise, double alpha);
void level_changes_deinit(struct level_changes *changes);
