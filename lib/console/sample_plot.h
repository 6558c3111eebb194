/*
 * "plot" for every format: durations over time, as a CDF or as a histogram. A format gathers the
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

#define NO_THRESHOLD (-1)

extern const struct command_option option_plot_kind, option_threshold;
#define PLOT_OPTIONS &option_threshold, &option_picture, &option_p1, &option_p2
#define PLOT_HELP "Draws in the terminal, and with out also as a picture."

/* The value of option_threshold, or NO_THRESHOLD. */
MUST_CHECK struct error *query_threshold(const struct query *query, int64_t *ns);

/* One series. */
struct samples {
	char *name;
	int side;
	struct plot_point *points; /* when, and how many nanoseconds */
	size_t count;
};

struct sample_plot {
	const char *what;    /* "wakeup latency" */
	const char *subject; /* "periodic (116)"; may be NULL */
	bool by_frame;	     /* "when" is a frame's number, not a time from the origin */
	int64_t threshold_ns;
	struct samples *series;
	size_t count;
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

/* Draws the few series with most time. NULL if there are no samples. */
struct plot *sample_plot_add(const struct sample_plot *samples, enum sample_view view,
			     struct report *report);

/* Marks a threshold, unless there is none. */
void plot_add_threshold(struct plot *plot, int64_t threshold_ns, bool vertical);

/* The table "points", for programs. */
void plot_add_points_table(const struct plot *plot, enum sample_view view, bool by_frame,
			   struct report *report);

/* The rest of a "plot" command. Without samples it fails, and gives @advice. */
MUST_CHECK struct error *query_plot_samples(const struct query *query, struct sample_plot *samples,
					    const char *advice, struct report *report);
