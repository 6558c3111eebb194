/* What is sure to end without a verdict is refused before any board is touched. */
#pragma once

#include "experiment/plan.h"

/* For a plan that ends in a verdict; @gated if the exit status depends on that. */
MUST_CHECK struct error *refusals_check(const struct plan *plan, bool gated);

/* Fails if a score or a cost has the name of a metric that is measured. */
MUST_CHECK struct error *refusals_check_scores(const struct plan *plan);
