/* Run summaries of a profile, streamed: no row is kept. */
#pragma once

#include "io/input.h"
#include "model/summary.h"

MUST_CHECK struct error *apitrace_summarise(struct input *input, struct summary *summary);
