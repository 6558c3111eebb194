/* A kernel trace as a run. Ids differ from run to run, so threads are pooled by name. */
#pragma once

#include "io/input.h"
#include "model/summary.h"

MUST_CHECK struct error *sched_summarise(struct input *input, struct summary *summary);
