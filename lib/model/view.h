/* One capture as a measure or a command sees it: its parts, and the stretch that was asked for. */
#pragma once

#include "model/parts.h"

struct view {
	enum part_kind kind; /* the part that is looked at, on whose clock the window is */
	const char *label;
	int side; /* which operand it is */

	/* NULL where the capture has none. */
	const struct frame_log *frame_log;
	const struct apitrace_profile *profile;
	const struct pipeline *pipeline;
	const struct span_trace *spans;
	const struct sched_trace *sched;
	const struct stacks *stacks;

	struct window window;
	/* Frames and calls are narrowed by number instead. The partial frame may be the last. */
	size_t first_frame, end_frame;
	size_t first_row, end_row;
	const struct sched_task *task; /* the thread that is asked about, if any */
};

/* All of the part. */
struct view view_of(const struct parts *parts, enum part_kind kind, const char *label);
/* The frames from @first up to but not including @end, as far as the capture has them. */
struct view view_of_frames(const struct view *view, size_t first, size_t end);

static inline size_t view_whole_frames(const struct view *view)
{
	return (view->profile ? MIN(view->end_frame, view->profile->facts.frames)
			      : view->end_frame) -
	       view->first_frame;
}
