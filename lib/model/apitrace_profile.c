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
	return narrow_column_sum(&profile->columns.gpu_ns, apitrace_draw_cell(profile, begin),
				 apitrace_draw_cell(profile, end) + 1);
}

/* Within one group. Fails on any row that is out of the ordinary. */
static bool cpu_end_from_cells(const struct apitrace_profile *profile, size_t begin, size_t end,
			       int64_t *end_ns)
{
	const int32_t *starts = profile->columns.cpu_start.cells.data,
		      *durations = profile->columns.cpu_ns.cells.data;
	uint64_t origin_ns = apitrace_group(profile, begin)->cpu_origin_ns;
	uint32_t latest_ns = 0;
	int32_t signs = 0;
	for (size_t row = begin; row < end; row++) {
		uint32_t ends_ns = starts[row] ? (uint32_t)starts[row] + durations[row] : 0;
		latest_ns = MAX(latest_ns, ends_ns);
		signs |= starts[row] | durations[row];
	}
	*end_ns = latest_ns ? (int64_t)(origin_ns + latest_ns) : 0;
	return signs >= 0 && origin_ns < INT64_MAX - UINT32_MAX;
}

int64_t apitrace_cpu_end(const struct apitrace_profile *profile, size_t begin, size_t end)
{
	int64_t latest_ns = 0, end_ns;
	for (size_t stop; profile->has_cpu && begin < end; begin = stop) {
		stop = MIN(end, (begin / APITRACE_GROUP_ROWS + 1) * APITRACE_GROUP_ROWS);
		if (cpu_end_from_cells(profile, begin, stop, &end_ns)) {
			latest_ns = MAX(latest_ns, end_ns);
			continue;
		}
		for (size_t row = begin; row < stop; row++) {
			end_ns = call_end_ns(apitrace_cpu_start(profile, row),
					     apitrace_cpu_ns(profile, row));
			latest_ns = MAX(latest_ns, end_ns);
		}
	}
	return latest_ns;
}

int64_t apitrace_gpu_end(const struct apitrace_profile *profile, size_t begin, size_t end)
{
	int64_t latest_ns = 0;
	for (size_t row = begin; row < end; row++) {
		int64_t end_ns = call_end_ns(apitrace_gpu_start(profile, row),
					     apitrace_gpu_ns(profile, row));
		latest_ns = MAX(latest_ns, end_ns);
	}
	return latest_ns;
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
