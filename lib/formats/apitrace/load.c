#include "formats/apitrace/load.h"

#include "base/clock.h"
#include "formats/format.h"

#include <string.h>

/* Rows are seldom shorter, so columns sized by this seldom have to move. */
#define TYPICAL_ROW_BYTES 40

struct profile_loader {
	struct apitrace_profile *profile;
	size_t rows, capacity, draws, frames;
	bool has_programs;
};

/* A column comes into being with its first value other than 0. */
static struct error *reserve_rows(struct profile_loader *loader, size_t capacity)
{
	const struct apitrace_profile *profile = loader->profile;
	__typeof__(loader->profile->columns) *columns = &loader->profile->columns;
	const struct {
		struct column *column;
		size_t size;
		bool needed;
	} all[] = {
		{ &columns->number, sizeof(uint32_t), true },
		{ &columns->name, sizeof(uint16_t), true },
		{ &columns->draw, sizeof(int8_t), true },
		{ &columns->program, sizeof(uint32_t), loader->has_programs },
		{ &columns->cpu_start.cells, sizeof(int32_t), profile->has_cpu },
		{ &columns->cpu_ns.cells, sizeof(int32_t), profile->has_cpu },
	};
	for (size_t i = 0; i < ARRAY_SIZE(all); i++)
		TRY(column_reserve(all[i].column, all[i].needed ? capacity : 0, all[i].size));
	loader->capacity = capacity;
	return column_reserve(&columns->groups, capacity / APITRACE_GROUP_ROWS + 1,
			      sizeof(struct apitrace_group));
}

static struct error *add_columns(struct profile_loader *loader, const struct apitrace_row *rows,
				 size_t count)
{
	for (const struct apitrace_row *row = rows; row < rows + count; row++) {
		loader->has_programs |= row->program != 0;
		loader->profile->has_cpu |= apitrace_row_has_cpu(row);
	}
	return reserve_rows(loader, loader->capacity);
}

static struct error *put_draw(struct profile_loader *loader, const struct apitrace_row *row)
{
	__typeof__(loader->profile->columns) *columns = &loader->profile->columns;
	size_t cell = loader->draws++;
	if (loader->draws * sizeof(int32_t) > columns->pixels.cells.capacity_bytes ||
	    loader->draws * sizeof(int64_t) > columns->gpu_start.capacity_bytes) {
		TRY(column_reserve(&columns->gpu_start, loader->draws, sizeof(int64_t)));
		TRY(column_reserve(&columns->gpu_ns.cells, loader->draws, sizeof(int32_t)));
		TRY(column_reserve(&columns->pixels.cells, loader->draws, sizeof(int32_t)));
	}
	loader->profile->has_gpu |= apitrace_row_has_gpu(row);
	((int64_t *)columns->gpu_start.data)[cell] = row->gpu_start;
	TRY(narrow_column_set(&columns->gpu_ns, cell, row->gpu_ns));
	return narrow_column_set(&columns->pixels, cell, row->pixels);
}

/* Stores calls and draws. Sets *@lacking if a row has a value whose column does not exist yet. */
static struct error *put_calls(struct profile_loader *loader, const struct apitrace_row *rows,
			       size_t count, bool *lacking)
{
	const __typeof__(loader->profile->columns) *columns = &loader->profile->columns;
	uint32_t *numbers = columns->number.data;
	uint16_t *names = columns->name.data;
	int8_t *marks = columns->draw.data;
	struct apitrace_group *groups = columns->groups.data;
	int64_t programs = 0, cpu = 0, pixels = 0;
	for (size_t row = loader->rows, end = row + count; row < end; row++, rows++) {
		numbers[row] = rows->number;
		names[row] = (uint16_t)rows->name;
		programs |= rows->program;
		cpu |= rows->cpu_start | rows->cpu_ns;
		pixels |= rows->pixels;
		struct apitrace_group *group = &groups[row / APITRACE_GROUP_ROWS];
		if (row % APITRACE_GROUP_ROWS == 0)
			group->draws_before = loader->draws;
		if (!apitrace_row_has_gpu(rows) && (uint64_t)rows->pixels + 1 <= 1) {
			marks[row] = (int8_t)rows->pixels;
			continue;
		}
		TRY(put_draw(loader, rows));
		marks[row] = (int8_t)(loader->draws - group->draws_before);
	}
	struct apitrace_profile *profile = loader->profile;
	profile->has_pixels |= pixels != 0;
	*lacking = (programs && !loader->has_programs) || (cpu && !profile->has_cpu);
	return NULL;
}

static inline struct error *put_cpu_start(struct apitrace_profile *profile, size_t row,
					  int64_t start_ns)
{
	struct apitrace_group *groups = profile->columns.groups.data;
	uint64_t *origin_ns = &groups[row / APITRACE_GROUP_ROWS].cpu_origin_ns;
	if (!start_ns)
		return NULL;
	/* Odd, so that it is never taken for unset; and below the start, whose cell is then not 0.
	 */
	if (!*origin_ns)
		*origin_ns = ((uint64_t)start_ns - 2) | 1;
	int64_t offset_ns = (int64_t)((uint64_t)start_ns - *origin_ns);
	if (!offset_ns || !narrow_fits(offset_ns))
		return narrow_column_set_wide(&profile->columns.cpu_start, row, start_ns);
	return narrow_column_set(&profile->columns.cpu_start, row, offset_ns);
}

static struct error *put_measures(struct profile_loader *loader, const struct apitrace_row *rows,
				  size_t count)
{
	struct apitrace_profile *profile = loader->profile;
	size_t first = loader->rows;
	uint32_t *programs = profile->columns.program.data;
	for (size_t i = 0; programs && i < count; i++)
		programs[first + i] = rows[i].program;
	if (!profile->has_cpu)
		return NULL;
	const struct apitrace_group *groups = profile->columns.groups.data;
	int32_t *starts = profile->columns.cpu_start.cells.data,
		*durations = profile->columns.cpu_ns.cells.data;
	for (size_t i = 0; i < count; i++) {
		uint64_t origin_ns = groups[(first + i) / APITRACE_GROUP_ROWS].cpu_origin_ns;
		uint64_t offset_ns = (uint64_t)rows[i].cpu_start - origin_ns,
			 cpu_ns = rows[i].cpu_ns;
		/* As nearly always: a little after the origin, and short. */
		if (origin_ns && rows[i].cpu_start &&
		    ((offset_ns - 1) | offset_ns | cpu_ns) <= INT32_MAX) {
			starts[first + i] = (int32_t)offset_ns;
			durations[first + i] = (int32_t)cpu_ns;
			continue;
		}
		TRY(put_cpu_start(profile, first + i, rows[i].cpu_start));
		TRY(narrow_column_set(&profile->columns.cpu_ns, first + i, rows[i].cpu_ns));
	}
	return NULL;
}

static struct error *add_rows(struct profile_loader *loader, const struct apitrace_row *rows,
			      size_t count)
{
	if (loader->rows + count > loader->capacity)
		TRY(reserve_rows(loader, 2 * (loader->rows + count)));
	bool lacking = false;
	TRY(put_calls(loader, rows, count, &lacking));
	if (lacking)
		TRY(add_columns(loader, rows, count));
	TRY(put_measures(loader, rows, count));
	loader->rows += count;
	return NULL;
}

static struct error *store(struct column *column, size_t index, const void *element, size_t size)
{
	TRY(column_reserve(column, index + 1, size));
	memcpy((char *)column->data + index * size, element, size);
	return NULL;
}

static struct error *add_event(struct profile_loader *loader, const struct apitrace_event *event)
{
	struct apitrace_profile *profile = loader->profile;
	uint64_t rows = loader->rows;
	switch (event->kind) {
	case APITRACE_ROWS:
		return add_rows(loader, event->rows, event->count);
	case APITRACE_FRAME_END:
		return store(&profile->columns.frame_end, loader->frames++, &rows, sizeof(rows));
	case APITRACE_FRAME_FINISHED:
		if (!loader->frames)
			return NULL;
		profile->columns.finished_count = loader->frames;
		return store(&profile->columns.frame_finished, loader->frames - 1,
			     &event->finished_ns, sizeof(event->finished_ns));
	case APITRACE_FRAME_METRICS:
		return store(&profile->columns.frame_metrics, profile->frame_metrics_count++,
			     event->rows, sizeof(*event->rows));
	default:
		return NULL;
	}
}

static struct error *add_implausible(struct apitrace_profile *profile,
				     struct apitrace_implausible found)
{
	return store(&profile->columns.implausible, profile->implausible_count++, &found,
		     sizeof(found));
}

/* The row of the draw in @cell, which is @row or a later one. */
static size_t find_draw(const struct apitrace_profile *profile, size_t row, size_t cell)
{
	row -= row % APITRACE_GROUP_ROWS;
	while (row + APITRACE_GROUP_ROWS < profile->facts.rows &&
	       apitrace_group(profile, row + APITRACE_GROUP_ROWS)->draws_before <= cell)
		row += APITRACE_GROUP_ROWS;
	while (apitrace_draw_mark(profile, row) <= 0 || apitrace_draw_cell(profile, row) != cell)
		row++;
	return row;
}

static struct error *find_implausible(struct apitrace_profile *profile, size_t draws)
{
	const struct apitrace_facts *facts = &profile->facts;
	for (size_t cell = 0, row = 0; cell < draws; cell++) {
		int64_t gpu_ns = narrow_column_get(&profile->columns.gpu_ns, cell);
		if (apitrace_gpu_is_plausible(facts, gpu_ns))
			continue;
		row = find_draw(profile, row, cell);
		struct apitrace_implausible call = { row, false, apitrace_gpu_start(profile, row),
						     gpu_ns };
		TRY(add_implausible(profile, call));
	}
	for (size_t row = 0; row < profile->frame_metrics_count; row++) {
		const struct apitrace_row *frame = &profile->frame_metrics[row];
		struct apitrace_implausible whole = { row, true, frame->gpu_start, frame->gpu_ns };
		if (!apitrace_gpu_is_plausible(facts, frame->gpu_ns))
			TRY(add_implausible(profile, whole));
	}
	profile->implausible = profile->columns.implausible.data;
	return NULL;
}

/* The number of frames up to the last call that has the clock. */
static size_t frames_timed(const struct apitrace_profile *profile,
			   bool (*has_clock)(const struct apitrace_profile *, size_t))
{
	size_t rows = profile->facts.rows, frames = profile->facts.frames;
	while (rows && !has_clock(profile, rows - 1))
		rows--;
	while (frames && apitrace_frame_begin(profile, frames - 1) >= rows)
		frames--;
	return frames;
}

/* Merged with a pass that was cut off, a profile has all its frames, but not all their times. */
static void warn_of_short_pass(struct apitrace_profile *profile, const char *file)
{
	if (profile->facts.complete || !profile->facts.separate_passes)
		return;
	size_t cpu = frames_timed(profile, apitrace_has_cpu);
	size_t gpu = frames_timed(profile, apitrace_has_gpu);
	if (cpu != gpu && cpu && gpu)
		apitrace_facts_warn(
			&profile->facts,
			"%s: the %s times end in frame %zu, so their totals fall short; "
			"\"range 0-%zu\" keeps to the frames that have both",
			file, cpu < gpu ? "CPU" : "GPU", MIN(cpu, gpu) - 1, MIN(cpu, gpu) - 1);
}

static bool lacks_gpu_durations(const struct apitrace_profile *profile, size_t draws)
{
	for (size_t cell = 0; cell < draws; cell++) {
		if (narrow_column_get(&profile->columns.gpu_ns, cell))
			return false;
	}
	return profile->has_gpu;
}

static struct error *finish(const struct profile_loader *loader, struct apitrace_scan *scan,
			    const char *file)
{
	struct apitrace_profile *profile = loader->profile;
	profile->facts = *apitrace_scan_facts(scan);
	*apitrace_scan_facts(scan) = (struct apitrace_facts){ 0 };
	profile->names = *apitrace_scan_names(scan);
	*apitrace_scan_names(scan) = (struct names){ 0 };
	profile->frame_metrics = profile->columns.frame_metrics.data;

	warn_of_short_pass(profile, file);
	if (lacks_gpu_durations(profile, loader->draws))
		apitrace_facts_warn_of_no_gpu_timer(&profile->facts, file);
	TRY(find_implausible(profile, loader->draws));
	apitrace_keep_implausible(profile, false);
	if (profile->implausible_count)
		apitrace_facts_warn(
			&profile->facts,
			"%s: %zu implausible GPU duration%s: negative, or longer than the "
			"whole run of %.3f s",
			file, profile->implausible_count,
			profile->implausible_count == 1 ? "" : "s",
			(double)profile->facts.run_ns / NS_PER_S);
	return NULL;
}

struct error *apitrace_load(struct input *input, const struct apitrace_scan_options *options,
			    struct apitrace_profile **out)
{
	const char *file = input_name(input);
	AUTO(apitrace_profile) *profile = xcalloc(1, sizeof(*profile));
	struct profile_loader loader = { profile };
	uint64_t size = 0;
	input_is_plain(input, &size);
	TRY(error_prefix(reserve_rows(&loader, size / TYPICAL_ROW_BYTES + 1), "%s", file));

	AUTO(apitrace_scan) *scan = apitrace_scan_create(input, options);
	struct apitrace_event event;
	do {
		TRY(apitrace_scan_next(scan, &event));
		struct error *err = add_event(&loader, &event);
		if (err)
			return error_prefix(err, "%s", file);
	} while (event.kind != APITRACE_END);

	TRY(error_prefix(finish(&loader, scan, file), "%s", file));
	*out = TAKE(profile);
	return NULL;
}

static struct error *read_profile(struct capture_files *files, struct parts *parts)
{
	TRY(apitrace_load(files->input, NULL, &parts->profile));
	strlist_add_all(&parts->warnings, &parts->profile->facts.warnings);
	return error_prefix(apitrace_check_sums(parts->profile), "%s", input_name(files->input));
}

const struct format apitrace_format = { PART_CALLS, apitrace_sniff, read_profile };
