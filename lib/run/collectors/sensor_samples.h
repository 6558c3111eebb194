/* A run's metrics and flags, from the file that sensors.sh wrote. docs/results.md gives the format.
 */
#pragma once

#include "run/collectors/gpu_clients.h"

struct sampled_run {
	struct sampled_span workload;
	uint64_t frames; /* 0 if they are not known */
	const struct readings *pinned;
};

/* Reads versions 1 and 2. */
MUST_CHECK struct error *sensor_samples_digest(const char *path, const struct sampled_run *run,
					       struct run_record *record);
