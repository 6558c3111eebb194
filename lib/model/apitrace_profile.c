#include "model/apitrace_profile.h"

#include <math.h>

void apitrace_profile_destroy(struct apitrace_profile *profile)
{
	if (!profile)
		return;
	apitrace_facts_deinit(&profile->facts);
	names_deinit(&profile->names);
	column_deinit(&profile->columns.number);
	column_deinit(&profile->columns.program);
	column_deinit(&profile->columns.name);
	narrow_column_deinit(&profile->columns.cpu_start);
	column_deinit(&profile->columns.draw);
	column_deinit(&profile->columns.groups);
	column_deinit(&profile->columns.gpu_start);
	narrow_column_deinit(&profile->columns.cpu_ns);
	narrow_column_deinit(&profile->columns.gpu_ns);
	narrow_column_deinit(&profile->columns.pixels);
	column_deinit(&profile->columns.frame_end);
	column_deinit(&profile->columns.frame_finished);
	column_deinit(&profile->columns.frame_metrics);
	column_deinit(&profile->columns.implausible);
	free(profile);
}

int64_t apitrace_gpu_sum(const struct apitrace_profile *profile, size_t begin, size_t end)
{
	while (begin < end && apitrace_draw_mark(profile, begin) <= 0)
		begin++;
	if (begin == end)
		return 0;
	while (apitrace_draw_mark(profile, --end) <= 0)
		continue;
	int64_t sum_ns = 0;
	size_t last = apitrace_draw_cell(profile, end);
	for (size_t cell = apitrace_draw_cell(profile, begin); cell <= last; cell++)
		sum_ns += narrow_column_get(&profile->columns.gpu_ns, cell);
	return sum_ns;
}

void apitrace_keep_implausible(struct apitrace_profile *profile, bool keep)
{
	int64_t *starts = profile->columns.gpu_start.data;
	struct apitrace_row *frames = profile->columns.frame_metrics.data;
	for (size_t i = 0; i < profile->implausible_count; i++) {
		const struct apitrace_implausible *each = &profile->implausible[i];
		int64_t start_ns = keep ? each->gpu_start : 0, gpu_ns = keep ? each->gpu_ns : 0;
		if (each->of_frame) {
			frames[each->row].gpu_start = start_ns;
			frames[each->row].gpu_ns = gpu_ns;
			continue;
		}
		size_t cell = apitrace_draw_cell(profile, each->row);
		starts[cell] = start_ns;
		/* Cannot fail: the row has held this value before. */
		error_destroy(narrow_column_set(&profile->columns.gpu_ns, cell, gpu_ns));
	}
	profile->keeps_implausible = keep;
}

struct error *sums_too_large(void)
{
	return error_new("the durations or pixel counts add up to more than 2^60, which no real "
			 "run does");
}

struct error *apitrace_check_sums(const struct apitrace_profile *profile)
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
