/* The rows of a profile that a view covers, and each one's two clocks. */
#pragma once

#include "model/view.h"

extern const char *const clock_keys[CLOCKS + 1]; /* "cpu", "gpu", NULL */
extern const char *const clock_titles[CLOCKS];	 /* "CPU", "GPU" */

/* How many threads are worth starting for a view, and the rows for each. */
#define MAX_PARTS 16
size_t view_parts(const struct view *view);
static inline size_t view_part_begin(const struct view *view, size_t part, size_t parts)
{
	return view->first_row + (uint64_t)(view->end_row - view->first_row) * part / parts;
}

static inline bool profile_has_clock(const struct apitrace_profile *profile, enum clock clock)
{
	return clock == CPU ? profile->has_cpu : profile->has_gpu;
}

static inline bool row_has_clock(const struct apitrace_profile *profile, size_t row,
				 enum clock clock)
{
	return clock == CPU ? apitrace_has_cpu(profile, row) : apitrace_has_gpu(profile, row);
}

static inline int64_t row_ns(const struct apitrace_profile *profile, size_t row, enum clock clock)
{
	return clock == CPU ? apitrace_cpu_ns(profile, row) : apitrace_gpu_ns(profile, row);
}
