/*
 * "range" for every format with a time axis. The format's load fills capture->times, its table
 * lists time_range_command, and each of its commands asks query_window() what to cover.
 *
 * Times that users type and see count from an origin: the capture's first event. An operand's
 * captures on CLOCK_MONOTONIC share the earliest of theirs, so that one range means one stretch of
 * the run. After an "@", times are readings of the capture's own clock instead.
 */
#pragma once

#include "base/text.h"
#include "formats/command.h"

/* On the capture's own clock, and within the capture. Both ends belong to it. */
struct window {
	int64_t first_ns, last_ns;
	int64_t origin_ns; /* subtract it from a time to show that */
};

extern const struct command time_range_command;

/* What the session's range leaves of a loaded capture of the workspace. Fails if nothing. */
MUST_CHECK struct error *capture_window(const struct workspace *workspace,
					const struct capture *capture, struct window *window);

/* The same for the command's capture @side; -1, as from query_side(), is the first. */
MUST_CHECK struct error *query_window(const struct query *query, int side, struct window *window);

static inline bool window_has(struct window window, int64_t ns)
{
	return ns >= window.first_ns && ns <= window.last_ns;
}

/* How much of the time from @start_ns to @end_ns lies in @window. */
static inline int64_t window_overlap(struct window window, int64_t start_ns, int64_t end_ns)
{
	start_ns = MAX(start_ns, window.first_ns);
	end_ns = MIN(end_ns, window.last_ns);
	return end_ns > start_ns ? end_ns - start_ns : 0;
}

/* "1.502341s": exact, and as range takes it. Lives to the end of the calling statement. */
struct short_text seconds_text(int64_t ns);
