/*
 * Runs a plan. For each workload: every board gets the trace, then all sides run it once a round,
 * then it is removed; meanwhile the next trace is fetched and unpacked here. So nothing is sent to
 * any board while one is measured. Boards run at the same time; the sides of one board take turns,
 * in an order that is shuffled each round.
 */
#pragma once

#include "experiment/store.h"
#include "verdict/verdict.h"

/* The round that is about to be run, while no board is being measured. */
struct round {
	struct store *store;
	const struct workload *workload;
	int64_t number;	   /* from 1, up to the plan's runs; a policy may choose another */
	bool *takes_part;  /* for each side; all that can do, unless a policy says otherwise */
	bool is_rehearsal; /* to learn whether stored runs are all: so nothing is to be said */
};

/* Decides between rounds what is run next. A round in which no side takes part ends the workload,
 * and an error the experiment. */
struct round_policy {
	struct error *(*choose)(const struct round_policy *policy, struct round *round);
	const void *context;
	bool may_stop_early; /* and decides from stored runs alone, so it can be rehearsed */
	/* That it may add to the plan of one board. It is then for it to leave out those that fail.
	 */
	size_t more_sides;
};

/* The verdict on the workload as if the rounds before this one were all. Needs a result directory,
 * and two sides. */
MUST_CHECK struct error *round_verdict(const struct round *round,
				       const struct verdict_options *options, struct verdict **out);

/*
 * A failed run or board is reported at once, counted in *@failures, and does not stop the rest.
 * The errors are an interruption, and settings that would make the runs worthless. @policy may be
 * NULL.
 */
MUST_CHECK struct error *experiment_run(struct plan *plan, struct store *store,
					const struct round_policy *policy, size_t *failures);
