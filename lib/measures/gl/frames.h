/*
 * What each frame cost. The summed time of its calls is not a frame's time, which also holds the
 * swap and whatever else the replayer did; that comes from the best clock that the profile has.
 */
#pragma once

#include "measures/gl/view.h"

#define UNMEASURED INT64_MIN

enum frame_clock {
	FRAME_CLOCK_NONE,
	FRAME_CLOCK_FINISH,   /* --pframe-times */
	FRAME_CLOCK_CPU_SPAN, /* growth of the running maximum of start plus duration */
	FRAME_CLOCK_GPU_SPAN,
};

struct frame_clock_text {
	const char *key;	/* "cpu_span" */
	const char *definition; /* a sentence */
};
extern const struct frame_clock_text frame_clock_texts[];

/* Any of these may be UNMEASURED; the partial frame's time always is. */
struct frame {
	int64_t sum_ns[CLOCKS];
	int64_t time_ns;
};

struct frames {
	struct frame *items; /* one for each frame of the view; the first is frame @first */
	size_t first, count;
	enum frame_clock clock;
	bool ends_partial;
};

#define FRAMES(name, view) CLEANUP(frames_deinit) struct frames name = frames_of(view)
struct frames frames_of(const struct call_view *view);
void frames_deinit(struct frames *frames);

static inline int64_t measured_or_zero(int64_t ns)
{
	return ns == UNMEASURED ? 0 : ns;
}

/* 0, which ends no frame, if the sum overflows. */
static inline int64_t call_end_ns(int64_t start_ns, int64_t duration_ns)
{
	int64_t end_ns;
	return __builtin_add_overflow(start_ns, duration_ns, &end_ns) ? 0 : end_ns;
}

/* The CPU span of a frame whose last call ends at @end_ns, or UNMEASURED; raises the mark. */
int64_t cpu_span_advance(int64_t *high_water_ns, int64_t end_ns);
