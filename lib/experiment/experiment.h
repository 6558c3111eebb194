/*
 * Runs a plan. For each workload: every board gets the trace, then all sides run it once a round,
 * then it is removed; meanwhile the next trace is fetched and unpacked here. So nothing is sent to
 * any board while one is measured. Boards run at the same time; the sides of one board take turns,
 * in an order that is shuffled each round.
 */
#pragma once

#include "experiment/store.h"

/*
 * A failed run or board is reported at once, counted in *@failures, and does not stop the rest.
 * The only error is an interruption.
 */
MUST_CHECK struct error *experiment_run(struct plan *plan, struct store *store, size_t *failures);
