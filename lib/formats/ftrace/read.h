/* Kernel traces: trace.dat, ftrace's text, and systrace pages. */
#pragma once

#include "formats/format.h"

struct span_builder;

/* Also for one that lies inside another file. Fails unless it has scheduler events, GPU events, or
 * spans and counters among its markers, which go to @markers. */
MUST_CHECK struct error *ftrace_read(struct input *input, struct parts *parts,
				     struct span_builder *markers);
