#include "measures/gl/view.h"

#include "base/parallel.h"

#include <math.h>

#define MIN_PART_ROWS 50000

const char *const clock_keys[] = { "cpu", "gpu", NULL };
const char *const clock_titles[] = { "CPU", "GPU" };

struct call_view view_of(const struct apitrace_profile *profile, const char *label, size_t first,
			 size_t end)
{
	end = MIN(end, apitrace_frames_with_tail(profile));
	first = MIN(first, MIN(end, profile->facts.frames));
	return (struct call_view){ profile,
				   label,
				   first,
				   end,
				   apitrace_frame_begin(profile, first),
				   apitrace_frame_begin(profile, end) };
}

size_t view_parts(const struct call_view *view)
{
	size_t cores = parallel_cores();
	return MIN(MIN(cores, MAX_PARTS), (view->end_row - view->first_row) / MIN_PART_ROWS + 1);
}

struct error *sums_too_large(void)
{
	return error_new("the durations or pixel counts add up to more than 2^60, which no real "
			 "run does");
}

struct error *view_check_sums(const struct apitrace_profile *profile)
{
	/* Values that fit the narrow cells cannot reach the limit in any profile that fits in
	 * memory. */
	double sum = narrow_column_wide_magnitude(&profile->columns.cpu_ns) +
		     narrow_column_wide_magnitude(&profile->columns.gpu_ns) +
		     narrow_column_wide_magnitude(&profile->columns.pixels);
	for (size_t i = 0; i < profile->frame_metrics_count; i++)
		sum += fabs((double)profile->frame_metrics[i].cpu_ns) +
		       fabs((double)profile->frame_metrics[i].gpu_ns);
	return sum > MAX_SUM_NS ? sums_too_large() : NULL;
}
