/* Kernel traces: trace.dat, ftrace's text, and systrace pages. */
#pragma once

#include "formats/format.h"

/* Also for one that lies inside another file. Fails unless it has scheduler or GPU events. */
MUST_CHECK struct error *ftrace_read(struct input *input, struct parts *parts);
