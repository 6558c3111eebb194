/* From values to places: an axis' range and ticks, and which points of a series are worth drawing.
 */
#pragma once

#include "report/plot.h"

#define SCALE_MAX_TICKS 24

struct tick {
	double value;
	struct quantity label;
};

struct scale {
	double low, high; /* low < high */
	bool logarithmic;
	struct tick ticks[SCALE_MAX_TICKS];
	size_t tick_count;
};

/* Both hold every point and rule, with about @ticks ticks. The y axis ends on round numbers. */
struct scale scale_for_x(const struct plot *plot, int ticks);
struct scale scale_for_y(const struct plot *plot, int ticks);

/* From 0 at the low end to 1 at the high; not finite for what a logarithmic axis cannot show. */
static inline double scale_share(const struct scale *scale, double value)
{
	if (scale->logarithmic)
		return (log(value) - log(scale->low)) / (log(scale->high) - log(scale->low));
	return (value - scale->low) / (scale->high - scale->low);
}

struct plot_grid {
	const struct scale *x, *y;
	size_t columns, rows;
};

/*
 * The points of @series that differ on @grid, in a new array. A line keeps the first, lowest,
 * highest and last of each column, and so draws the same pixels as the whole (Jugel et al., "M4",
 * VLDB 2014). A scatter keeps the outermost point of each cell. Bars and intervals stay whole.
 */
struct plot_series series_thin(const struct plot_series *series, const struct plot_grid *grid);

static inline bool mark_is_scatter(enum plot_mark mark)
{
	return mark == MARK_DOT || mark == MARK_PLUS || mark == MARK_CROSS;
}

/* The categories that are drawn. Points in the others are not. */
static inline size_t plot_row_count(const struct plot *plot)
{
	return MIN(plot->category_count, PLOT_MAX_CATEGORIES);
}
