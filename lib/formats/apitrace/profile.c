#include "formats/apitrace/profile.h"

#include "base/clock.h"

#include <string.h>

/* Rows are seldom shorter, so columns sized by this seldom have to move. */
#define TYPICAL_ROW_BYTES 40
#define KEPT_VALUES 7

/* A measured value and its column: one of @starts and @narrow is set. */
struct kept_value {
	enum apitrace_value value;
	struct column *starts;
	struct narrow_column *narrow;
	bool *present;
	bool seen;
};

struct loader {
	struct apitrace_profile *profile;
	struct kept_value kept[KEPT_VALUES];
	size_t rows, capacity, frames;
};

void apitrace_profile_destroy(struct apitrace_profile *profile)
{
	if (!profile)
		return;
	apitrace_facts_deinit(&profile->facts);
	names_deinit(&profile->names);
	column_deinit(&profile->columns.number);
	column_deinit(&profile->columns.program);
	column_deinit(&profile->columns.name);
	column_deinit(&profile->columns.cpu_start);
	column_deinit(&profile->columns.gpu_start);
	narrow_column_deinit(&profile->columns.cpu_ns);
	narrow_column_deinit(&profile->columns.gpu_ns);
	narrow_column_deinit(&profile->columns.pixels);
	narrow_column_deinit(&profile->columns.vsize_change);
	narrow_column_deinit(&profile->columns.rss_change);
	column_deinit(&profile->columns.frame_end);
	column_deinit(&profile->columns.frame_finished);
	column_deinit(&profile->columns.frame_metrics);
	column_deinit(&profile->columns.implausible);
	free(profile);
}

static struct loader loader_for(struct apitrace_profile *profile)
{
	__typeof__(profile->columns) *columns = &profile->columns;
	return (struct loader){
		.profile = profile,
		.kept = {
			{ APITRACE_CPU_START, &columns->cpu_start, NULL, &profile->has_cpu },
			{ APITRACE_GPU_START, &columns->gpu_start, NULL, &profile->has_gpu },
			{ APITRACE_CPU_DURATION, NULL, &columns->cpu_ns, &profile->has_cpu },
			{ APITRACE_GPU_DURATION, NULL, &columns->gpu_ns, &profile->has_gpu },
			{ APITRACE_PIXELS, NULL, &columns->pixels, &profile->has_pixels },
			{ APITRACE_VSIZE_CHANGE, NULL, &columns->vsize_change, &profile->has_memory },
			{ APITRACE_RSS_CHANGE, NULL, &columns->rss_change, &profile->has_memory },
		},
	};
}

static struct error *reserve_rows(struct loader *loader, size_t capacity)
{
	struct apitrace_profile *profile = loader->profile;
	TRY(column_reserve(&profile->columns.number, capacity, sizeof(uint32_t)));
	TRY(column_reserve(&profile->columns.program, capacity, sizeof(uint32_t)));
	TRY(column_reserve(&profile->columns.name, capacity, sizeof(uint16_t)));
	for (struct kept_value *kept = loader->kept; kept < loader->kept + KEPT_VALUES; kept++) {
		if (!kept->seen)
			continue;
		TRY(kept->starts ? column_reserve(kept->starts, capacity, sizeof(int64_t))
				 : column_reserve(&kept->narrow->cells, capacity, sizeof(int32_t)));
	}
	loader->capacity = capacity;
	return NULL;
}

/* A column comes into being with its first value other than 0. */
static struct error *add_columns(struct loader *loader, const struct apitrace_row *rows,
				 size_t count)
{
	for (struct kept_value *kept = loader->kept; kept < loader->kept + KEPT_VALUES; kept++) {
		for (size_t row = 0; row < count && !kept->seen; row++)
			kept->seen = rows[row].values[kept->value] != 0;
		*kept->present |= kept->seen;
	}
	return reserve_rows(loader, loader->capacity);
}

/* Both return 0, unless the value needs more than its column offers so far. */
static inline uint64_t put_start(int64_t *starts, size_t row, int64_t value)
{
	if (!starts)
		return value;
	starts[row] = value;
	return 0;
}

static inline uint64_t put_narrow(int32_t *cells, size_t row, int64_t value)
{
	if (!cells)
		return value;
	cells[row] = (int32_t)value;
	return !narrow_fits(value);
}

/* Returns false if a value lacks its column, or is too wide for it. */
static bool put_rows(const struct loader *loader, const struct apitrace_row *rows, size_t count)
{
	const __typeof__(loader->profile->columns) *columns = &loader->profile->columns;
	uint64_t lacking = 0;
	for (size_t row = loader->rows, end = row + count; row < end; row++, rows++) {
		((uint32_t *)columns->number.data)[row] = rows->number;
		((uint32_t *)columns->program.data)[row] = rows->program;
		((uint16_t *)columns->name.data)[row] = (uint16_t)rows->name;
		lacking |= put_start(columns->cpu_start.data, row, rows->cpu_start) |
			   put_start(columns->gpu_start.data, row, rows->gpu_start) |
			   put_narrow(columns->cpu_ns.cells.data, row, rows->cpu_ns) |
			   put_narrow(columns->gpu_ns.cells.data, row, rows->gpu_ns) |
			   put_narrow(columns->pixels.cells.data, row, rows->pixels) |
			   put_narrow(columns->vsize_change.cells.data, row, rows->vsize_change) |
			   put_narrow(columns->rss_change.cells.data, row, rows->rss_change);
	}
	return !lacking;
}

static struct error *put_unusual_rows(struct loader *loader, const struct apitrace_row *rows,
				      size_t count)
{
	TRY(add_columns(loader, rows, count));
	for (struct kept_value *kept = loader->kept; kept < loader->kept + KEPT_VALUES; kept++) {
		for (size_t row = 0; row < count && kept->seen; row++) {
			int64_t value = rows[row].values[kept->value];
			if (kept->starts)
				put_start(kept->starts->data, loader->rows + row, value);
			else
				TRY(narrow_column_set(kept->narrow, loader->rows + row, value));
		}
	}
	return NULL;
}

static struct error *add_rows(struct loader *loader, const struct apitrace_row *rows, size_t count)
{
	if (loader->rows + count > loader->capacity)
		TRY(reserve_rows(loader, 2 * (loader->rows + count)));
	if (!put_rows(loader, rows, count))
		TRY(put_unusual_rows(loader, rows, count));
	loader->rows += count;
	return NULL;
}

static struct error *store(struct column *column, size_t index, const void *element, size_t size)
{
	TRY(column_reserve(column, index + 1, size));
	memcpy((char *)column->data + index * size, element, size);
	return NULL;
}

static struct error *add_event(struct loader *loader, const struct apitrace_event *event)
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
		if (starts)
			starts[each->row] = start_ns;
		/* Cannot fail: the row has held this value before. */
		error_destroy(narrow_column_set(&profile->columns.gpu_ns, each->row, gpu_ns));
	}
	profile->keeps_implausible = keep;
}

static struct error *add_implausible(struct apitrace_profile *profile,
				     struct apitrace_implausible found)
{
	return store(&profile->columns.implausible, profile->implausible_count++, &found,
		     sizeof(found));
}

/* The first row from @row on that may be implausible. A wide value looks negative here. */
static size_t next_suspect(const struct apitrace_profile *profile, size_t row)
{
	const uint32_t *cells = profile->columns.gpu_ns.cells.data;
	uint32_t longest = MIN(profile->facts.run_ns, INT32_MAX);
	size_t end = profile->facts.rows;
	while (cells && row < end && cells[row] <= longest)
		row++;
	return cells ? row : end;
}

static struct error *find_implausible(struct apitrace_profile *profile)
{
	const struct apitrace_facts *facts = &profile->facts;
	for (size_t row = 0; (row = next_suspect(profile, row)) < facts->rows; row++) {
		struct apitrace_implausible call = { row, false, apitrace_gpu_start(profile, row),
						     apitrace_gpu_ns(profile, row) };
		if (!apitrace_gpu_is_plausible(facts, call.gpu_ns))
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

static struct error *finish(struct apitrace_profile *profile, struct apitrace_scan *scan,
			    const char *file)
{
	profile->facts = *apitrace_scan_facts(scan);
	*apitrace_scan_facts(scan) = (struct apitrace_facts){ 0 };
	profile->names = *apitrace_scan_names(scan);
	*apitrace_scan_names(scan) = (struct names){ 0 };
	profile->frame_metrics = profile->columns.frame_metrics.data;

	warn_of_short_pass(profile, file);
	TRY(find_implausible(profile));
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
	struct loader loader = loader_for(profile);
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

	TRY(error_prefix(finish(profile, scan, file), "%s", file));
	*out = TAKE(profile);
	return NULL;
}
