/*
 * Frames as a log gives them, one after the other. A reader that fills this gets frame-stats,
 * plots, export, a page and a verdict. A profile's frames are derived from its calls instead.
 */
#pragma once

#include "base/error.h"
#include "model/summary.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define UNMEASURED INT64_MIN

enum clock {
	CPU,
	GPU,
	CLOCKS
};

/* Any of these may be UNMEASURED. */
struct frame {
	int64_t sum_ns[CLOCKS]; /* what each side worked on it */
	int64_t time_ns;	/* from the end of the frame before; more than 0 */
};

struct frame_log {
	const char *source; /* a constant: the program that wrote it */
	struct frame *frames;
	size_t count;
	int64_t first_ns, last_ns; /* when the first frame began, and the last ended */
	bool monotonic;		   /* those are on the board's CLOCK_MONOTONIC */
	bool cut_off;

	/* What the log says of the whole, where the frames cannot: they are absent, or were timed
	 * in another, slower pass. Else zeros. */
	struct stated_rate {
		int64_t frames;
		double fps;
	} stated;
	const char *why_untimed; /* a constant, where it has no frames: "its rows are samples" */
	struct trait *traits;	 /* it owns their values */
	size_t trait_count;
};

struct frame_log *frame_log_create(const char *source);
void frame_log_destroy(struct frame_log *log);

/* Fails unless @time_ns is more than 0, and fits. Set @first_ns and @last_ns first, if they are
 * known. */
MUST_CHECK struct error *frame_log_add(struct frame_log *log, int64_t time_ns);

/* Takes @value over. */
void frame_log_add_trait(struct frame_log *log, const char *name, const char *value);
