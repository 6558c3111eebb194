/*
 * Our own file of stacks. It holds all that the model does, names included, so that it can be read
 * when the board and its binaries are gone.
 */
#pragma once

#include "io/output.h"
#include "model/stacks.h"

#define STACKS_FILE_SUFFIX ".stacks"

/* The caller commits @output, which reports a write that failed. */
void stacks_file_write(const struct stacks *stacks, struct output *output);
