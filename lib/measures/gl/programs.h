/*
 * Cost by shader program: the one bound before each call, 0 if none. GL hands out the id of a
 * deleted program again, and a profile does not say which was deleted, so one id may stand for
 * several programs in turn.
 */
#pragma once

#include "measures/gl/view.h"

struct program_total {
	uint32_t id;
	int64_t calls, draws, pixels;
	int64_t samples[CLOCKS], total_ns[CLOCKS];
	size_t first_row, last_row;
	bool maybe_reused; /* some program was deleted between those two */
};

struct programs {
	struct program_total *items; /* by rising id */
	size_t count;
};

#define PROGRAMS(name, view) CLEANUP(programs_deinit) struct programs name = programs_of(view)
struct programs programs_of(const struct view *view);
void programs_deinit(struct programs *programs);
