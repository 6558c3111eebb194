/* -check: tries all that a run needs, short of running, and says how to mend each failure. */
#pragma once

#include "experiment/plan.h"

/* Prints a line for each thing checked. Fails if any did. */
MUST_CHECK struct error *check_plan(struct plan *plan);
