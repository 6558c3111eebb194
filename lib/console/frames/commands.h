/* The console's side of frames, whether a log gave them or they were derived from a profile. */
#pragma once

#include "console/part.h"
#include "measures/frames/frame_stats.h"

extern const struct command frame_range_command, frame_stats_command;
extern const struct contribution frames_plot, frames_page;

/* The session's range applies these two, where a command has them. */
extern const struct command_option option_frames, option_implausible;
MUST_CHECK struct error *narrow_to_frames(const struct query *query, struct view *view);
MUST_CHECK struct error *query_apply_implausible(const struct query *query,
						 const struct capture *capture);

static inline bool has_frames(const struct view *view)
{
	return !view->profile || !has_only_runs(view->profile);
}

static inline struct cell cell_measured_ns(int64_t ns)
{
	return cell_if(ns != UNMEASURED, cell_int(ns));
}

/* The views of a query, with their frames. */
struct sides {
	const struct view *views;
	struct frames frames[2];
	size_t count;
};

#define SIDES(name, query) CLEANUP(sides_deinit) struct sides name = sides_of(query)
struct sides sides_of(const struct query *query);
void sides_deinit(struct sides *sides);

/* @limit is that of each side's hitches. Returns whether any side has frame times. */
bool frame_stats_add(const struct sides *sides, double hitch_factor, int64_t limit,
		     struct report *report);
/* A line of the greeting, if there are frame times. */
void greet_frame_times(const struct view *view, struct report *report);
