/* What tables say of a set of durations. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Without samples, all is 0. */
struct spread {
	int64_t count, total_ns;
	int64_t mean_ns, min_ns, p50_ns, p95_ns, p99_ns, max_ns;
};

/* Reorders the samples, whose sum must fit. */
struct spread spread_of(int64_t *samples_ns, size_t count);
