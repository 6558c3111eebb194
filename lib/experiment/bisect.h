/*
 * -bisect, as a policy of the loop of rounds. Between rounds, while the board is idle, it makes the
 * moves that the search (bisect/search.h) asks for: it builds commits, which join as sides, and
 * begins and ends trials. All is saved in the manifest at once, so -resume needs nothing else.
 */
#pragma once

#include "experiment/harvest.h"

/* In place of harvest_run(). *@status is that of culprits_status(). */
MUST_CHECK struct error *bisect_run(struct plan *plan, const struct harvest_options *options,
				    enum exit_status *status);

/* Fails if there is to be a bisection, and its settings cannot work. */
MUST_CHECK struct error *bisect_check(const struct plan *plan,
				      const struct harvest_options *options);
