/*
 * The session's range: of frames, and of time.
 *
 * Times that users type and see count from an origin: the capture's first event. Parts that share
 * an axis have the earliest of theirs, so that one range means one stretch of the run. After an
 * "@", times are readings of the capture's own clock instead.
 */
#pragma once

#include "console/command.h"

extern const struct command time_range_command;

/* Cuts @view to what the range leaves of it. Fails if that is nothing. */
MUST_CHECK struct error *query_narrow(const struct query *query, struct view *view);
