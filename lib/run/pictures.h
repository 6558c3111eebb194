/* Pictures of chosen frames of a replay, from a pass that is not timed. */
#pragma once

#include "results/screenshot.h"
#include "run/run.h"

/* A runner's line puts them in the directory that this variable names, each in a file whose name
 * ends in the frame's mark, and then .png or .bmp. */
#define PICTURES_VARIABLE "BOARDPROF_PICTURES"

/*
 * Runs the workload once, with the variant's setup and cleanup around it. Sets each of @pictures,
 * of which there is one for each of @marks, or leaves it NULL if the replayer gave none.
 */
MUST_CHECK struct error *run_take_pictures(struct run *run, const struct frame_marks *marks,
					   struct screenshot **pictures);
