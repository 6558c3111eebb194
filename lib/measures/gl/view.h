/* The frames of a profile that a measure looks at, and their rows. */
#pragma once

#include "model/apitrace_profile.h"

enum clock {
	CPU,
	GPU,
	CLOCKS
};
extern const char *const clock_keys[CLOCKS + 1]; /* "cpu", "gpu", NULL */
extern const char *const clock_titles[CLOCKS];	 /* "CPU", "GPU" */

struct call_view {
	const struct apitrace_profile *profile;
	const char *label;
	size_t first_frame, end_frame; /* the partial frame may be the last */
	size_t first_row, end_row;
};

/* Frames from @first up to but not including @end, as far as the profile has them. */
struct call_view view_of(const struct apitrace_profile *profile, const char *label, size_t first,
			 size_t end);

static inline size_t view_whole_frames(const struct call_view *view)
{
	return MIN(view->end_frame, view->profile->facts.frames) - view->first_frame;
}

/* How many threads are worth starting for a view, and the rows for each. */
#define MAX_PARTS 16
size_t view_parts(const struct call_view *view);
static inline size_t view_part_begin(const struct call_view *view, size_t part, size_t parts)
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

/* The output of -b: Rendered lines, and neither calls nor frames. */
static inline bool has_only_runs(const struct apitrace_profile *profile)
{
	return !profile->facts.rows && !profile->facts.frames && profile->facts.rendered_count;
}

/* Fails if values are so large that sums of them, or differences of sums, could overflow. */
#define MAX_SUM_NS 0x1p60
MUST_CHECK struct error *view_check_sums(const struct apitrace_profile *profile);
MUST_CHECK struct error *sums_too_large(void);
