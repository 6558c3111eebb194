/* The one result file of a replay: the passes' output, joined, and then the trailer. */
#pragma once

#include "run/pass.h"

/* Adds it to the run's artifacts. Takes the run's stderr for that, and the first pass's output. */
MUST_CHECK struct error *profile_file_make(struct run *run, struct pass *passes, size_t count);
