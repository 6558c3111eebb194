/* A kernel trace as a run. Ids differ from run to run, so threads are pooled by name. */
#pragma once

#include "formats/summary.h"
#include "io/input.h"

MUST_CHECK struct error *sched_summarise(struct input *input, struct summary *summary);
