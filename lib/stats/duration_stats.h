/* What tables say of a set of durations. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Without samples, all is 0. */
struct duration_stats {
	int64_t count, total_ns;
	int64_t mean_ns, min_ns, p50_ns, p95_ns, p99_ns, max_ns;
};

/* Reorders the samples, whose sum must fit. */
struct duration_stats duration_stats_of(int64_t *samples_ns, size_t count);
