/* Counts and times by call name. A row in which a clock was not measured is no sample of it. */
#pragma once

#include "measures/gl/view.h"
#include "model/summary.h"

#include <math.h>

/* Without samples, the rest is 0 and means nothing. */
struct clock_total {
	int64_t samples, total_ns, min_ns, max_ns;
	int64_t median_ns; /* only after call_totals_find_medians() */
};

struct call_total {
	int64_t count;
	struct clock_total clocks[CLOCKS];
};

struct call_totals {
	const struct names *names;
	struct call_total *calls; /* by the name's id; a name outside the view has count 0 */
	size_t count;
	struct call_total all;
};

#define CALL_TOTALS(name, view)                                                                    \
	CLEANUP(call_totals_deinit) struct call_totals name = call_totals_of(view)
struct call_totals call_totals_of(const struct view *view);
void call_totals_deinit(struct call_totals *totals);

void call_totals_find_medians(struct call_totals *totals, const struct view *view);

/* Sets @all from the calls. */
void call_totals_sum(struct call_totals *totals);

/* The names that have samples of @clock. */
struct breakdown call_totals_breakdown(const struct call_totals *totals, enum clock clock);

/* The sum of the squared distances from @mean_ns of the samples whose name is @chosen. */
double calls_squared_error(const struct view *view, const bool *chosen, enum clock clock,
			   double mean_ns);

void call_total_merge(struct call_total *total, const struct call_total *more);

static inline void clock_total_add(struct clock_total *total, int64_t ns)
{
	if (__builtin_expect(!total->samples++, 0))
		total->min_ns = total->max_ns = ns;
	total->total_ns += ns;
	if (__builtin_expect(ns < total->min_ns, 0))
		total->min_ns = ns;
	if (__builtin_expect(ns > total->max_ns, 0))
		total->max_ns = ns;
}

/* NaN without samples. */
static inline double clock_total_mean(const struct clock_total *total)
{
	return total->samples ? (double)total->total_ns / (double)total->samples : NAN;
}
