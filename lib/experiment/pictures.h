/*
 * Pictures from each side of a replay, so that a driver cannot win by drawing less. They are taken
 * once, before the rounds. Only where sides differ are they taken again, to learn whether a side
 * even agrees with itself.
 */
#pragma once

#include "experiment/store.h"

/*
 * For the sides with @is_ready, unless the store has theirs. What cannot be had is recorded with
 * the reason, and is no failure: the errors are an interruption, and files that cannot be written.
 */
MUST_CHECK struct error *pictures_take(struct store *store, const struct workload *workload,
				       const char *name, const struct trace *trace,
				       const bool *is_ready);
