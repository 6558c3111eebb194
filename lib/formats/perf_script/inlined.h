/*
 * perf prints "(inlined)" in place of a frame's library. The function that holds the code follows
 * at the same address, and has it; but perf may mark that one too, and leave the address none.
 */
#pragma once

#include "model/stacks.h"

/* Gives the inlined frames of one sample, leaf first, the library of their address. */
void inlined_place_frames(struct stacks *stacks, uint32_t *functions, const uint64_t *places,
			  size_t depth);

/* A copy in which a function that is still without a library has the one that it has elsewhere, if
 * that is always the same. Functions of no stack are left out. */
struct stacks *inlined_place_rest(const struct stacks *stacks);
