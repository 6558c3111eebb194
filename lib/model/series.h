/* Values over time: everything that is measured in a pipeline is one of these. */
#pragma once

#include "model/window.h"

#include <math.h>

struct reading {
	int64_t at_ns, value;
};

/* What a tracer had counted in memory by some time. */
struct running_total {
	int64_t at_ns, count, sum, max;
};

/* A zeroed struct is an empty series. */
struct series {
	struct reading *readings; /* by time, once the load is over */
	size_t count;
	size_t capacity; /* 0 if the readings belong to another series */
	struct running_total *totals;
	size_t total_count;
	bool partial; /* readings are missing, so counts, sums and maxima come from the totals */
};

void series_deinit(struct series *series);

MUST_CHECK struct error *series_grow(struct series *series);

MUST_CHECK static inline struct error *series_add(struct series *series, int64_t at_ns,
						  int64_t value)
{
	if (series->count == series->capacity)
		TRY(series_grow(series));
	series->readings[series->count++] = (struct reading){ at_ns, value };
	return NULL;
}

void series_add_total(struct series *series, struct running_total total);
void series_sort(struct series *series);

/* The same readings, for as long as @series lasts and does not grow. */
static inline struct series series_borrow(const struct series *series)
{
	return (struct series){ series->readings, series->count };
}

/* Those in @window, borrowed. */
struct series series_within(const struct series *series, struct window window);

/* The index of the reading that is closest to @at_ns. There must be one. */
size_t series_nearest(const struct series *series, int64_t at_ns);

/* Whether anything was recorded, in any window. */
static inline bool series_exists(const struct series *series)
{
	return series->count || (series->partial && series->total_count);
}

struct figures {
	int64_t count, sum, max;
	int64_t first_ns, last_ns;
	size_t samples; /* the readings behind the rest: fewer than @count if some are missing */
	int64_t min, p50, p95, p99;
};

/* The first leaves out the percentiles, which take far longer. */
struct figures series_sums(const struct series *series, struct window window);
struct figures series_figures(const struct series *series, struct window window);

static inline double figures_mean(const struct figures *figures)
{
	return figures->count ? (double)figures->sum / (double)figures->count : NAN;
}

/* Sums stop here, so that a few of them can be added whatever a damaged file holds. */
#define SUM_LIMIT (INT64_C(1) << 61)

static inline int64_t sum_add(int64_t sum, int64_t value)
{
	return MAX(MIN(sum + MAX(MIN(value, SUM_LIMIT), -SUM_LIMIT), SUM_LIMIT), -SUM_LIMIT);
}
