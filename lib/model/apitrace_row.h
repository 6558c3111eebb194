/* One call as the replayer printed it. Times are nanoseconds. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define APITRACE_MAX_NAMES 65536

/* The measured columns, in the order of the header. */
enum apitrace_value {
	APITRACE_GPU_START,
	APITRACE_GPU_DURATION,
	APITRACE_CPU_START,
	APITRACE_CPU_DURATION,
	APITRACE_VSIZE_START,
	APITRACE_VSIZE_CHANGE,
	APITRACE_RSS_START,
	APITRACE_RSS_CHANGE,
	APITRACE_PIXELS,
	APITRACE_VALUES
};

struct apitrace_row {
	union {
		int64_t values[APITRACE_VALUES];
		struct {
			int64_t gpu_start, gpu_ns, cpu_start, cpu_ns;
			int64_t vsize_start, vsize_change, rss_start, rss_change;
			int64_t pixels; /* -1 on a call that draws nothing, if pixels were counted
					 */
		};
	};
	uint32_t number; /* in the trace */
	uint32_t program;
	uint32_t name; /* interned */
	bool merged;   /* the line ends in a space */
};

/* A clock whose start and duration are both 0 was not measured in this row. */
static inline bool apitrace_row_has_gpu(const struct apitrace_row *row)
{
	return (row->gpu_start | row->gpu_ns) != 0;
}

static inline bool apitrace_row_has_cpu(const struct apitrace_row *row)
{
	return (row->cpu_start | row->cpu_ns) != 0;
}

/* 0, which ends no frame, without a start or if the sum overflows. */
static inline int64_t call_end_ns(int64_t start_ns, int64_t duration_ns)
{
	int64_t end_ns;
	return !start_ns || __builtin_add_overflow(start_ns, duration_ns, &end_ns) ? 0 : end_ns;
}
