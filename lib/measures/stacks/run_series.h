/*
 * One quantity in every run of both sides, such as the self time of some functions together, and
 * the test of its difference. The run is the unit, and the interval is Welch's.
 *
 * Small counts are often equal in all runs, and Welch's test would then be sure of any difference.
 * So a difference must also exceed what counting random events would leave open. That alone serves
 * where a side has a single run.
 */
#pragma once

#include "measures/stacks/matching.h"
#include "stats/shift.h"

#define FUNCTION_ALPHA 0.05

struct run_series {
	const struct matching *matching;
	double *values;	 /* by run */
	double counting; /* the variance of the difference that comes from counting alone */
};

#define RUN_SERIES(name, matching)                                                                 \
	CLEANUP(run_series_deinit) struct run_series name = run_series_of(matching)
struct run_series run_series_of(const struct matching *matching);
void run_series_deinit(struct run_series *series);

/* A @sign of -1 takes out a row that was added. */
void run_series_add_row(struct run_series *series, const struct function_row *row, int sign);
/* @other is of other samples. */
void run_series_add(struct run_series *series, const struct run_series *other, double factor);

double run_series_mean(const struct run_series *series, int side);
/* B - A, with a 95% interval. */
struct shift run_series_shift(const struct run_series *series);
/* About how many runs a side would make its difference significant at @alpha; perhaps infinite. */
double run_series_runs_to_settle(const struct run_series *series, double alpha);

/* Of a change in @direction, 1 or -1, so that more is more of it. */
static inline struct shift directed(struct shift shift, int direction)
{
	return direction > 0 ? shift
			     : (struct shift){ -shift.estimate, -shift.high, -shift.low, shift.p };
}

static inline bool matching_has_repeats(const struct matching *matching)
{
	return matching->sides[0]->count > 1 && matching->sides[1]->count > 1;
}
