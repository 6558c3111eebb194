/* How many stacks are whole: a walk by frame pointers ends early in code that has none. */
#pragma once

#include "model/stacks.h"

/*
 * Sets facts.examined to the samples that have a frame in user space, and facts.rooted to those
 * that show a function with which threads begin, or begin where the runtime library calls a
 * program.
 */
void stacks_count_rooted(struct stacks *stacks);
