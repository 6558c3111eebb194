/* -resume: which runs of an earlier harvest stand. */
#pragma once

#include "experiment/plan.h"

/*
 * Moves into @manifest, which describes @plan, the runs in @dir that are whole, and those that the
 * workload itself failed: to repeat only the latter would leave a side with its lucky runs. More
 * runs or traces may be asked for, but what was measured must mean the same.
 */
MUST_CHECK struct error *resume_take_over(const struct plan *plan, const char *dir,
					  struct manifest *earlier, struct manifest *manifest);
