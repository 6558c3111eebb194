/* Which sides of a round take turns, and in what order. */
#pragma once

#include "experiment/plan.h"

/* Depends on nothing but its arguments, so -resume and -shard repeat it. */
void order_shuffle(int64_t seed, const struct workload *workload, int64_t round, size_t *order,
		   size_t count);

/* Two boards may be one machine. One run each is made at once, as ChromiumOS does; but repeated
 * runs are there to be judged, and must not slow each other down. Sides of one lane take turns. */
void order_assign_lanes(const struct plan *plan, size_t *side_lanes);
