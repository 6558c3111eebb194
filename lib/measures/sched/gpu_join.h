/* Finds the events that belong to one GPU job, whoever tells of it. gpu_jobs.h goes on from there.
 */
#pragma once

#include "measures/sched/gpu_jobs.h"

/* Fills the items of @jobs, in the order of their first events, but for their ring and start. */
void gpu_join(const struct sched_trace *trace, struct gpu_jobs *jobs);
