/*
 * "range" for every format with a time axis. The format's load fills capture->times, its table
 * lists time_range_command, and each of its commands asks query_window() what to cover.
 *
 * Times that users type and see count from an origin: the capture's first event. An operand's
 * captures on CLOCK_MONOTONIC share the earliest of theirs, so that one range means one stretch of
 * the run. After an "@", times are readings of the capture's own clock instead.
 */
#pragma once

#include "console/command.h"

extern const struct command time_range_command;

/* What the session's range leaves of a loaded capture of the workspace. Fails if nothing. */
MUST_CHECK struct error *capture_window(const struct workspace *workspace,
					const struct capture *capture, struct window *window);

/* The same for the command's capture @side; -1, as from query_side(), is the first. */
MUST_CHECK struct error *query_window(const struct query *query, int side, struct window *window);
