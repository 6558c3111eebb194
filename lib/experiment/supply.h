/* Hands out the traces in order, and gets the next one ready while the present one is replayed. */
#pragma once

#include "experiment/plan.h"

struct supply *supply_create(const struct plan *plan);
void supply_destroy(struct supply *supply);
DEFINE_AUTO(supply)

/* Gives the trace of @workload, and starts on that of @next, which may be NULL. */
MUST_CHECK struct error *supply_take(struct supply *supply, const struct workload *workload,
				     const struct workload *next, struct trace **trace);

/* Waits for that work. Only then may the trace that was taken be destroyed. */
void supply_wait(struct supply *supply);
