/*
 * perf.data, as perf or the meter writes it. It is read once from start to end, and each sample is
 * named as it goes by, so memory follows the distinct stacks.
 */
#pragma once

#include "io/input.h"
#include "model/parts.h"
#include "symbols/sources.h"

/*
 * Fills the stacks of @parts, for a run that has just been recorded, and may have given no sample.
 * Its warnings say what could not be named, and what would help.
 */
MUST_CHECK struct error *perf_data_read(struct input *input, const struct symbol_sources *sources,
					struct parts *parts);
