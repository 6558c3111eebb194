/*
 * The frames of a view, from a log or from a profile. The summed time of its calls is not a frame's
 * time, which also holds the swap and whatever else the replayer did: that comes from the moments
 * at which frames end, on the best clock that the profile has.
 */
#pragma once

#include "measures/gl/view.h"

/* How many frames are worth handing to another core. */
#define FRAMES_PER_TASK 4096

enum frame_clock {
	FRAME_CLOCK_NONE,
	FRAME_CLOCK_LOG,
	FRAME_CLOCK_FINISH,	  /* --pframe-times */
	FRAME_CLOCK_CPU_DURATION, /* --pframes, without starts */
	FRAME_CLOCK_GPU_DURATION,
	FRAME_CLOCK_CPU_SPAN, /* growth of the running maximum of start plus duration */
	FRAME_CLOCK_GPU_SPAN,
};

struct frame_clock_text {
	const char *key;	/* "cpu_span" */
	const char *definition; /* a sentence */
};

extern const struct frame_clock_text frame_clock_texts[];

/* On these, the first frame holds the start-up, and the time of a frame that has none lies in the
 * next that has. */
static inline bool frame_clock_is_span(enum frame_clock clock)
{
	return clock >= FRAME_CLOCK_CPU_SPAN;
}

static inline bool frame_clock_is_duration(enum frame_clock clock)
{
	return clock == FRAME_CLOCK_CPU_DURATION || clock == FRAME_CLOCK_GPU_DURATION;
}

struct frames {
	struct frame *items; /* one for each frame of the view; the first is frame @first */
	size_t first, count;
	enum frame_clock clock;
	bool ends_partial; /* that frame has no time */
};

#define FRAMES(name, view) CLEANUP(frames_deinit) struct frames name = frames_of(view)
struct frames frames_of(const struct view *view);
void frames_deinit(struct frames *frames);

/* The summed time of one frame's calls, as frames_of() gives it. */
int64_t frame_sum(const struct apitrace_profile *profile, size_t frame, enum clock clock);

static inline int64_t measured_or_zero(int64_t ns)
{
	return ns == UNMEASURED ? 0 : ns;
}

/* The one derivation of a profile's frame times, whether it is loaded or streams by. */

struct frame_timer {
	enum frame_clock clock;
	int64_t mark_ns; /* where the frames so far have ended */
};

/* What a profile has. */
struct frame_evidence {
	bool finish_times, starts[CLOCKS];
	bool durations[CLOCKS]; /* in a table of frames */
};

struct frame_timer frame_timer_start(struct frame_evidence evidence);
/* The time of the next frame, which ends at @end_ns on the timer's clock, or on a clock of
 * durations lasts that long; or UNMEASURED. */
int64_t frame_timer_next(struct frame_timer *timer, int64_t end_ns);
