/* The difference in summed call time between two views, split in ways other than by name. */
#pragma once

#include "measures/frames/frames.h"

struct split_part {
	int64_t first, last; /* frames; or a program's id, twice */
	int64_t total_ns[2];
	bool measured[2];  /* if not, the total is 0 */
	bool maybe_reused; /* a program's id */
};

/* By falling size of the difference. The parts' totals sum to those of the views. */
struct time_split {
	struct split_part *parts;
	size_t count;
};

struct time_split split_by_program(const struct view views[2], enum clock clock);

/* Into stretches within which the difference for each frame is about level. */
struct time_split split_by_frames(const struct frames frames[2], enum clock clock);

void split_deinit(struct time_split *split);

static inline int64_t split_part_delta(const struct split_part *part)
{
	return part->total_ns[1] - part->total_ns[0];
}
