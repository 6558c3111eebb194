/*
 * A loaded profile: one row for each call, in the order of the file, held as columns. A column
 * that was not measured takes no memory and reads as zeros, and what only draws have is stored for
 * draws alone: the kernel's clearing of fresh pages is the greatest cost of a load. Use the
 * accessors for rows and frames; the layout behind them is private.
 *
 * Frames count from 0. Calls after the last frame_end form one more, partial frame, whose index is
 * facts.frames. The output of -b has Rendered lines alone, and a --pframes table has no calls.
 */
#pragma once

#include "base/column.h"
#include "base/names.h"
#include "model/apitrace_facts.h"
#include "model/apitrace_row.h"

/* A GPU time that is negative or longer than the whole run. */
struct apitrace_implausible {
	size_t row; /* of a call; or in frame_metrics, if @of_frame */
	bool of_frame;
	int64_t gpu_start, gpu_ns;
};

/* Neighbouring rows count their draws and their CPU starts from a common place. */
#define APITRACE_GROUP_ROWS 64
struct apitrace_group {
	size_t draws_before;
	uint64_t cpu_origin_ns;
};

struct apitrace_profile {
	struct apitrace_facts facts; /* counts, Rendered lines, trailer, completeness, warnings */
	struct names names;
	bool has_cpu, has_gpu, has_pixels; /* in any call */

	/* These read as unmeasured, unless they are put back. A warning has their number. */
	struct apitrace_implausible *implausible;
	size_t implausible_count;
	bool keeps_implausible;

	/* --pframes: a row for each frame, then one for the tail. Only its values are set. */
	const struct apitrace_row *frame_metrics;
	size_t frame_metrics_count;

	struct {
		struct column number, program; /* uint32_t */
		struct column name;	       /* uint16_t */
		struct column groups;
		struct narrow_column cpu_start; /* from the origin, unless it is 0 or wide */
		struct narrow_column cpu_ns;

		/* An int8_t: the row's place among its group's draws, from 1; else its pixels. */
		struct column draw;
		struct column gpu_start; /* these three have a cell for each draw */
		struct narrow_column gpu_ns, pixels;

		struct column frame_end, frame_finished; /* uint64_t rows; int64_t */
		size_t finished_count;
		struct column frame_metrics, implausible;
	} columns;
};

void apitrace_profile_destroy(struct apitrace_profile *profile);
DEFINE_AUTO(apitrace_profile)

/* Puts the implausible GPU times back, or takes them out again. */
void apitrace_keep_implausible(struct apitrace_profile *profile, bool keep);

/* Rows, below facts.rows. */

static inline uint32_t apitrace_number(const struct apitrace_profile *profile, size_t row)
{
	return ((const uint32_t *)profile->columns.number.data)[row];
}

static inline uint32_t apitrace_program(const struct apitrace_profile *profile, size_t row)
{
	const uint32_t *programs = profile->columns.program.data;
	return programs ? programs[row] : 0;
}

/* Below names.count; numbered by first appearance. */
static inline uint32_t apitrace_name_id(const struct apitrace_profile *profile, size_t row)
{
	return ((const uint16_t *)profile->columns.name.data)[row];
}

static inline const char *apitrace_name(const struct apitrace_profile *profile, size_t row)
{
	return names_text(&profile->names, apitrace_name_id(profile, row));
}

static inline const struct apitrace_group *apitrace_group(const struct apitrace_profile *profile,
							  size_t row)
{
	const struct apitrace_group *groups = profile->columns.groups.data;
	return &groups[row / APITRACE_GROUP_ROWS];
}

static inline int64_t apitrace_cpu_start(const struct apitrace_profile *profile, size_t row)
{
	const int32_t *cells = profile->columns.cpu_start.cells.data;
	if (!cells || !cells[row])
		return 0;
	if (cells[row] == NARROW_IS_WIDE)
		return narrow_column_get_wide(&profile->columns.cpu_start, row);
	return (int64_t)(apitrace_group(profile, row)->cpu_origin_ns + cells[row]);
}

/* Positive for a row with a GPU time, or with pixels other than 0 and -1. */
static inline int apitrace_draw_mark(const struct apitrace_profile *profile, size_t row)
{
	return ((const int8_t *)profile->columns.draw.data)[row];
}

static inline size_t apitrace_draw_cell(const struct apitrace_profile *profile, size_t row)
{
	return apitrace_group(profile, row)->draws_before + apitrace_draw_mark(profile, row) - 1;
}

static inline int64_t apitrace_gpu_start(const struct apitrace_profile *profile, size_t row)
{
	const int64_t *starts = profile->columns.gpu_start.data;
	return apitrace_draw_mark(profile, row) > 0 ? starts[apitrace_draw_cell(profile, row)] : 0;
}

/* 0 where unmeasured, so a sum needs no test. */
static inline int64_t apitrace_cpu_ns(const struct apitrace_profile *profile, size_t row)
{
	return narrow_column_get(&profile->columns.cpu_ns, row);
}

static inline int64_t apitrace_gpu_ns(const struct apitrace_profile *profile, size_t row)
{
	if (apitrace_draw_mark(profile, row) <= 0)
		return 0;
	return narrow_column_get(&profile->columns.gpu_ns, apitrace_draw_cell(profile, row));
}

/* Of the rows from @begin up to @end, and quicker than row by row: the sum of their durations, and
 * the greatest call_end_ns(), but no less than 0. */
static inline int64_t apitrace_cpu_sum(const struct apitrace_profile *profile, size_t begin,
				       size_t end)
{
	return narrow_column_sum(&profile->columns.cpu_ns, begin, end);
}
int64_t apitrace_gpu_sum(const struct apitrace_profile *profile, size_t begin, size_t end);
int64_t apitrace_cpu_end(const struct apitrace_profile *profile, size_t begin, size_t end);
int64_t apitrace_gpu_end(const struct apitrace_profile *profile, size_t begin, size_t end);

/* Whether the clock was measured in this row. Only draws get GPU times. */
static inline bool apitrace_has_cpu(const struct apitrace_profile *profile, size_t row)
{
	return apitrace_cpu_ns(profile, row) || apitrace_cpu_start(profile, row);
}

static inline bool apitrace_has_gpu(const struct apitrace_profile *profile, size_t row)
{
	return apitrace_gpu_ns(profile, row) || apitrace_gpu_start(profile, row);
}

/* If has_pixels: the samples that passed, or -1 for a call that is no draw. */
static inline int64_t apitrace_pixels(const struct apitrace_profile *profile, size_t row)
{
	if (apitrace_draw_mark(profile, row) <= 0)
		return apitrace_draw_mark(profile, row);
	return narrow_column_get(&profile->columns.pixels, apitrace_draw_cell(profile, row));
}

/* Frames, up to and including facts.frames: that one is the tail, and may be empty. */

static inline size_t apitrace_frames_with_tail(const struct apitrace_profile *profile)
{
	return profile->facts.frames + (profile->facts.tail_rows > 0);
}

/* One past the frame's last row. */
static inline size_t apitrace_frame_end(const struct apitrace_profile *profile, size_t frame)
{
	const uint64_t *ends = profile->columns.frame_end.data;
	return ends && frame < profile->facts.frames ? ends[frame] : profile->facts.rows;
}

static inline size_t apitrace_frame_begin(const struct apitrace_profile *profile, size_t frame)
{
	return frame ? apitrace_frame_end(profile, frame - 1) : 0;
}

/* --pframe-times: when the frame's rendering finished, on an absolute clock; 0 if unknown. */
static inline int64_t apitrace_frame_finished(const struct apitrace_profile *profile, size_t frame)
{
	const int64_t *times = profile->columns.frame_finished.data;
	return frame < profile->columns.finished_count ? times[frame] : 0;
}

/* The output of -b: Rendered lines, and neither calls nor frames. */
static inline bool has_only_runs(const struct apitrace_profile *profile)
{
	return !profile->facts.rows && !profile->facts.frames && profile->facts.rendered_count;
}

/* Fails if values are so large that sums of them, or differences of sums, could overflow. */
#define MAX_SUM_NS 0x1p60
MUST_CHECK struct error *apitrace_check_sums(const struct apitrace_profile *profile);
MUST_CHECK struct error *sums_too_large(void);
