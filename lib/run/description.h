/* The hardware description of a side, as its workload will meet the board. */
#pragma once

#include "run/runner.h"

/*
 * Sets the side's hardware, if that is due; it is then due no more. A failure is a warning. It
 * keeps the board busy for a moment, so no measurement may be under way there.
 */
void side_describe(struct side *side, const struct runner *runner, const struct trace *trace);
