/* How fast and how evenly frames came. The partial frame is left out. */
#pragma once

#include "measures/frames/frames.h"
#include "model/summary.h"

struct frame_stats {
	size_t timed;	/* frames that have a time; with none, only the bound counts are set */
	size_t untimed; /* frames without one, whose time lies in the next that has one */
	int64_t total_ns;
	double fps;
	int64_t p50_ns, p95_ns, p99_ns, max_ns;
	size_t slowest; /* the frame's number */
	/* Frames over time, among the slowest 1% and 0.1% of frames, rounded up to whole frames. */
	double low_1_fps, low_01_fps;
	size_t bound[CLOCKS]; /* frames with both sums, by the greater; a tie goes to the CPU */
};

struct frame_stats frame_stats_of(const struct frames *frames);
/* Adds the same percentiles as metrics, for times that were streamed. Reorders them. */
void frame_times_summarise(int64_t *times, size_t count, struct run_summary *run);

/* A frame that took more than some factor times the median of the frames around it. */
#define HITCH_WINDOW 21
#define HITCH_FACTOR 2.0

struct hitch {
	size_t frame, typical_frame; /* numbers; the second is the neighbour nearest the median */
	int64_t time_ns, typical_ns;
};

struct hitches {
	struct hitch *items; /* those that lost the most time first */
	size_t count;
};

struct hitches hitches_of(const struct frames *frames, double factor);
void hitches_deinit(struct hitches *hitches);

/* What took longer in a hitch than in its typical frame. */
#define MAX_HITCH_CAUSES 3
struct hitch_cause {
	const char *name; /* NULL for the time outside calls */
	int64_t count, total_ns, excess_ns;
};

/* The largest first; each holds at least a tenth of the loss. Returns how many there are. */
size_t hitch_causes(const struct view *view, const struct frames *frames, const struct hitch *hitch,
		    enum clock clock, struct hitch_cause causes[MAX_HITCH_CAUSES]);
