/* The one result file of a replay: the passes' output, joined, and then the trailer. */
#pragma once

#include "run/pass.h"

/* Adds it to the run's artifacts. May take a pass's draft for that. */
MUST_CHECK struct error *profile_file_make(struct run *run, struct pass *passes, size_t count);
