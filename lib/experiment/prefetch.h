/* Hands out the traces in order, and gets the next one ready while the present one is replayed. */
#pragma once

#include "experiment/plan.h"

struct prefetch *prefetch_create(const struct plan *plan);
void prefetch_destroy(struct prefetch *prefetch);
DEFINE_AUTO(prefetch)

/* Gives the trace of @workload, and starts on that of @next, which may be NULL. */
MUST_CHECK struct error *prefetch_take(struct prefetch *prefetch, const struct workload *workload,
				       const struct workload *next, struct trace **trace);

/* Waits for that work. Only then may the trace that was taken be destroyed. */
void prefetch_wait(struct prefetch *prefetch);
