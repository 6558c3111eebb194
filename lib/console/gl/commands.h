/* The console commands for profiles, and the options and helpers that they share. */
#pragma once

#include "console/frames/commands.h"
#include "measures/gl/call_totals.h"

extern const struct command call_stats_command, compare_profiles_command, list_calls_command,
	plot_calls_command, plot_frame_time_command, show_calls_command, show_frame_details_command,
	show_frames_command, show_programs_command;
extern const struct contribution calls_explain, calls_export, calls_page;

extern const struct command_option option_sort;			       /* see query_sort() */
extern const struct command_option option_call_filter;		       /* see query_names() */
extern const struct command_option option_gpu_floor, option_cpu_floor; /* see query_floors() */
extern const struct command_option option_clock;		       /* of explain */

/* Fails with advice unless the profile lists calls. */
MUST_CHECK struct error *check_calls(const struct view *view);
/* Fails unless the two are of one trace. */
MUST_CHECK struct error *check_same_trace(const struct capture *a, const struct capture *b,
					  struct strlist *notes);

/* For each name's id, whether option_call_filter lets it pass. Fails if none does. Free it anyway.
 */
MUST_CHECK struct error *query_names(const struct query *query, const struct view *view,
				     bool **chosen);

enum statistic {
	AVERAGE,
	MAXIMUM,
	TOTAL,
	MEDIAN,
	STATISTICS
};
extern const char *const statistic_keys[STATISTICS];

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
struct call_order query_sort(const struct query *query, const struct view *view,
			     enum statistic statistic);

/* The least time on each clock that a listed call must reach. */
struct floors {
	int64_t ns[CLOCKS];
};
struct floors query_floors(const struct query *query, const struct view *view);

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
	{ "gpu_" key,	 "GPU " heading, unit,                                                     \
	  .before = " ", .width = 9,	 .use = (unit) == UNIT_RATIO ? USE_HIGH : USE_USUAL },     \
	{                                                                                          \
		"cpu_" key, "CPU " heading, unit,                                                  \
			.before = " |", .width = 9,                                                \
			.use = (unit) == UNIT_RATIO ? USE_HIGH : USE_USUAL                         \
	}

struct cell cell_statistic(const struct clock_total *total, enum statistic statistic);

static inline struct cell cell_row_ns(const struct apitrace_profile *profile, size_t row,
				      enum clock clock)
{
	return cell_if(row_has_clock(profile, row, clock), cell_int(row_ns(profile, row, clock)));
}

/* @part as a percentage of @whole, if it is a number. */
struct cell cell_share_of(struct cell part, int64_t whole);

/* What the commands of these names add, for whoever assembles a larger report. */

/* A @limit of 0 or less shows every row. @chosen is from query_names(), or NULL for all. */
void show_calls_add(const struct view *view, const bool *chosen, struct call_order key,
		    int64_t limit, struct report *report);
void show_programs_add(const struct view *view, enum clock sort_by, int64_t limit,
		       struct report *report);

/* The device and the command, for a page. */
void origin_add(const struct view *view, struct report *report);
