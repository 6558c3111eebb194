/*
 * A chart as a value: two axes, series of points, and rules. It holds every point; whatever draws
 * it thins them out, keeping the extremes. Bars, strips of runs and intervals lie across, one row
 * for each category: their y is what plot_category() returned.
 */
#pragma once

#include "base/arena.h"
#include "report/cell.h"

/* More rows than these are left out, and the chart says so. */
#define PLOT_MAX_CATEGORIES 200

enum plot_mark {
	MARK_LINE, /* joins the points, which come in order of x */
	MARK_STEP, /* the same, but holds each y until the next x */
	MARK_DOT,  /* a scatter; with categories, a strip with a dot for each run */
	MARK_PLUS,
	MARK_CROSS,
	MARK_HISTOGRAM, /* a column from each x to the next; the last point only ends one */
	MARK_BAR,	/* from zero to x, in the row of category y; one to a row */
	MARK_INTERVAL,	/* three points for each: low, estimate, high */
	MARK_BLOCK,	/* a timeline: blocks in place of points, which bear the series' name */
};

enum plot_color {
	COLOR_AUTO, /* by the place of the series: blue, red, then the rest */
	COLOR_BLUE,
	COLOR_RED,
	COLOR_GREEN,
	COLOR_PURPLE,
	COLOR_AMBER,
	COLOR_TEAL,
	COLOR_GREY,
	/* Only by name, where those run out. */
	COLOR_PINK,
	COLOR_BROWN,
	COLOR_NAVY,
	COLOR_OLIVE,
	COLOR_END,
};

struct plot_axis {
	const char *label;
	enum unit unit; /* of the ticks: UNIT_NS gives "20 ms", UNIT_COUNT whole numbers */
	bool from_zero;
	bool logarithmic; /* leaves out values that are not positive */
};

struct plot_point {
	double x, y;
};

/* Something that lasted, in the row of a category; or so many short things together. */
struct plot_block {
	double from, to;
	uint32_t row, count;
	bool has_frame; /* it is work on one frame, which a page names */
	int64_t frame;
};

struct plot_series {
	const char *name; /* for the legend; may be NULL */
	enum plot_mark mark;
	enum plot_color color;
	struct plot_point *points;
	size_t count;
	struct plot_block *blocks;
	size_t block_count;
};

/* A dashed line across the chart, such as a threshold. */
struct plot_rule {
	const char *label; /* may be NULL */
	bool vertical;	   /* @value is an x, not a y */
	double value;
};

struct plot {
	const char *title;
	struct plot_axis x, y;
	struct plot_series **series;
	size_t series_count;
	struct plot_rule *rules;
	size_t rule_count;
	const char **categories; /* from the top down; they replace the y axis */
	size_t category_count;
	const char **x_names; /* of the places 1, 2 and so on, for a page's tooltips */
	size_t x_name_count;
	struct arena arena;
};

/* All of these copy their strings. Most callers want report_plot(). */
NEVER_NULL struct plot *plot_create(const char *title, struct plot_axis x, struct plot_axis y);
void plot_destroy(struct plot *plot);
DEFINE_AUTO(plot)

NEVER_NULL struct plot_series *plot_add_series(struct plot *plot, const char *name,
					       enum plot_mark mark, enum plot_color color);

/* A point that is not finite is left out. */
void plot_add_point(struct plot_series *series, double x, double y);

/* Without finite ends, only the estimate is drawn. */
void plot_add_interval(struct plot_series *series, double category, double low, double estimate,
		       double high);

/* Whole numbers, in order of @from within a row. All series of a timeline are of MARK_BLOCK. */
struct plot_block *plot_add_block(struct plot_series *series, double category, int64_t from,
				  int64_t to);

static inline bool plot_is_timeline(const struct plot *plot)
{
	return plot->series_count && plot->series[0]->mark == MARK_BLOCK;
}

void plot_add_rule(struct plot *plot, struct plot_rule rule);

/* Names the next whole x. */
void plot_name_x(struct plot *plot, const char *name);

/* Adds a row, and returns its y. */
double plot_category(struct plot *plot, const char *name);

/* The percentage of @values at or below each x. Sorts @values, unless they are in order. */
void plot_add_cdf(struct plot *plot, const char *name, double *values, size_t count);

/* Counts in equal bins from @low to @high on the x axis' scale; the outer bins take the rest. */
struct plot_bins {
	double low, high;
	size_t count;
};
void plot_add_histogram(struct plot *plot, const char *name, const double *values, size_t count,
			struct plot_bins bins);
