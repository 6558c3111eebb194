/* Kernel traces: trace.dat, ftrace's text, and systrace pages. */
#pragma once

#include "formats/format.h"

/* A loaded capture's data is a struct sched_trace. */
extern const struct format sched_format;
