/* Stretches of time on one clock. */
#pragma once

#include "base/error.h"
#include "base/mem.h"
#include "base/text.h"

/* When a capture's first and last events were, on its own clock. */
struct time_axis {
	int64_t first_ns, last_ns;
	bool monotonic;	   /* the clock is known to be the board's CLOCK_MONOTONIC */
	const char *clock; /* its name, if the file gives one */
};

/* On the capture's own clock, and within the capture. Both ends belong to it. */
struct window {
	int64_t first_ns, last_ns;
	int64_t origin_ns; /* subtract it from a time to show that */
};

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
