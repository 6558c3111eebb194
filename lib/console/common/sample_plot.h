/*
 * Durations over time, as a CDF or as a histogram. A part gathers the
 * samples, and this draws them.
 */
#pragma once

#include "console/destination.h"

enum sample_view {
	PLOT_TIME,
	PLOT_CDF,
	PLOT_HISTOGRAM,
	SAMPLE_VIEWS
};

extern const struct command_option option_plot_kind;

/* One series. */
struct samples {
	char *name;
	int side;
	struct plot_point *points; /* when, and how many nanoseconds */
	size_t count;
};

struct sample_plot {
	const char *what;   /* "wakeup latency" */
	char subject[128];  /* "periodic (116)"; may be empty */
	const char *advice; /* for when there are no samples */
	bool by_frame;	    /* "when" is a frame's number, not a time from the origin */
	int64_t threshold_ns;
	struct samples *series;
	size_t count;

	/* For the command. A part may draw a kind of its own into the report instead. */
	enum sample_view view;
	struct report *report;
	struct plot *drawn;
};

#define SAMPLE_PLOT(name, what)                                                                    \
	CLEANUP(sample_plot_deinit) struct sample_plot name = { what, .threshold_ns = NO_THRESHOLD }
void sample_plot_deinit(struct sample_plot *plot);

/* Its legend is the capture's @label, a @name, or both. Valid until the next is added. */
struct samples *sample_plot_series(struct sample_plot *plot, int side, const char *label,
				   const char *name);

static inline void samples_add(struct samples *samples, int64_t when, int64_t ns)
{
	*ARRAY_PUSH(samples->points, samples->count) =
		(struct plot_point){ (double)when, (double)ns };
}

/* Draws the few series with most time, and may take their samples away. NULL if there are no
 * samples. */
struct plot *sample_plot_add(struct sample_plot *samples, enum sample_view view,
			     struct report *report);

/* Marks a threshold, unless there is none. */
void plot_add_threshold(struct plot *plot, int64_t threshold_ns, bool vertical);

/* The command, which saves the picture as @fallback if that is not NULL and out is not given. */
MUST_CHECK struct error *plot_run(const struct query *query, const char *fallback,
				  struct report *report);
