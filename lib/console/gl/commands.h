/* The console commands for profiles, and the options and helpers that they share. */
#pragma once

#include "console/command.h"
#include "measures/causes.h"
#include "measures/gl/call_totals.h"
#include "measures/gl/frames.h"
#include "report/columns.h"
#include "report/report.h"

extern const struct command call_stats_command, compare_profiles_command, explain_command,
	frame_stats_command, list_calls_command, range_command, show_calls_command,
	show_frame_details_command, show_frames_command, show_prof_command, show_programs_command;
extern const struct command export_command, plot_command, plot_calls_command,
	plot_frame_time_command, report_command;

extern const struct command_option option_sort;			       /* see query_sort() */
extern const struct command_option option_call_filter;		       /* see query_names() */
extern const struct command_option option_gpu_floor, option_cpu_floor; /* see query_floors() */
extern const struct command_option option_frames, option_implausible;  /* see query_view() */
extern const struct command_option option_clock;		       /* see explain_add() */

/*
 * The frames of capture @side that lie in the session's range, and in that of option_frames.
 * Applies option_implausible. Fails if the capture has frames, but none of those.
 */
MUST_CHECK struct error *query_view(const struct query *query, int side, struct call_view *view);

MUST_CHECK struct error *query_apply_implausible(const struct query *query,
						 struct apitrace_profile *profile);

/* Like query_view(), and fails with advice unless the profile lists calls. */
MUST_CHECK struct error *query_call_view(const struct query *query, int side,
					 struct call_view *view);

/* The views that p1 or p2 chose; with neither, all. */
MUST_CHECK struct error *query_views(const struct query *query, struct call_view views[2],
				     size_t *count);

/* For each name's id, whether option_call_filter lets it pass. Fails if none does. Free it anyway.
 */
MUST_CHECK struct error *query_names(const struct query *query, const struct call_view *view,
				     bool **chosen);

enum statistic {
	AVERAGE,
	MAXIMUM,
	TOTAL,
	MEDIAN,
	STATISTICS
};

struct call_order {
	enum clock clock;
	enum statistic statistic;
	enum {
		BY_STATISTIC,
		BY_COUNT,
		BY_NAME
	} order;
};

/* Without option_sort: @statistic on the CPU, or on the GPU if only that was measured. */
struct call_order query_sort(const struct query *query, const struct call_view *view,
			     enum statistic statistic);

/* The least time on each clock that a listed call must reach. */
struct floors {
	int64_t ns[CLOCKS];
};
struct floors query_floors(const struct query *query, const struct call_view *view);

static inline bool row_reaches(const struct apitrace_profile *profile, size_t row,
			       struct floors floors)
{
	return apitrace_gpu_ns(profile, row) >= floors.ns[GPU] &&
	       apitrace_cpu_ns(profile, row) >= floors.ns[CPU];
}

/* For a list that came out empty. */
void floors_add_hint(struct floors floors, struct report *report);

/* Two columns of a fixed layout, as in " %9s |%9s". */
#define CLOCK_COLUMNS(key, heading, unit)                                                          \
	{ "gpu_" key, "GPU " heading, unit, .before = " ", .width = 9 },                           \
	{                                                                                          \
		"cpu_" key, "CPU " heading, unit, .before = " |", .width = 9                       \
	}

struct cell cell_statistic(const struct clock_total *total, enum statistic statistic);

/* Orders cells from the greatest number down, then those that were not measured. */
int cell_order_falling(struct cell a, struct cell b);

static inline struct cell cell_measured(int64_t ns)
{
	return cell_if(ns != UNMEASURED, cell_int(ns));
}

static inline struct cell cell_row_ns(const struct apitrace_profile *profile, size_t row,
				      enum clock clock)
{
	return cell_if(row_has_clock(profile, row, clock), cell_int(row_ns(profile, row, clock)));
}

/* @part as a percentage of @whole, if it is a number. */
struct cell cell_share_of(struct cell part, int64_t whole);

/* The format's greeting. */
MUST_CHECK struct error *greet_profiles(const struct query *query, int side, struct report *report,
					struct strlist *next);

/* For help. */
bool lists_calls(const struct query *query);
bool lists_frames(const struct query *query);

/* What the commands of these names add, for whoever assembles a larger report. */

/* A @limit of 0 or less shows every row. @chosen is from query_names(), or NULL for all. */
void show_calls_add(const struct call_view *view, const bool *chosen, struct call_order key,
		    int64_t limit, struct report *report);
void show_programs_add(const struct call_view *view, enum clock sort_by, int64_t limit,
		       struct report *report);

struct sides;

/* @limit is that of each side's hitches. Returns whether any side has frame times. */
bool frame_stats_add(const struct sides *sides, double hitch_factor, int64_t limit,
		     struct report *report);

MUST_CHECK struct error *explain_add(const struct query *query, const struct call_view *views,
				     struct report *report);
