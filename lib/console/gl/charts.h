/* The charts of a page, for one view or two. What was not measured gets no chart. */
#pragma once

#include "console/sample_plot.h"
#include "measures/gl/frames.h"

/* The views that a command chose, with their frames. */
struct sides {
	struct call_view views[2];
	struct frames frames[2];
	int sides[2]; /* which operand each is */
	size_t count;
};

#define SIDES(name) CLEANUP(sides_deinit) struct sides name = { 0 }
MUST_CHECK struct error *query_sides(const struct query *query, struct sides *sides);
void sides_deinit(struct sides *sides);

/* Beside the two clocks, which stand for their sums. */
enum {
	FRAME_TIME = CLOCKS
};

/* One sample for each whole frame in which @measure was measured. */
void sides_add_samples(const struct sides *sides, int measure, struct sample_plot *plot);

/* Frame time, then the summed call time on each clock, frame by frame. */
void charts_add_frames(const struct sides *sides, struct report *report);

/* A histogram and a CDF of frame times. */
void charts_add_distribution(const struct sides *sides, struct report *report);

/* The FPS of every Rendered line. */
void charts_add_runs(const struct sides *sides, struct report *report);
