#include "formats/apitrace/merge.h"

#include "base/text.h"
#include "formats/apitrace/pairing.h"
#include "formats/apitrace/scan.h"
#include "formats/apitrace/writer.h"

#include <inttypes.h>

/* For each file. The caller's thread joins and writes, and sets the pace. */
#define READING_THREADS 2

/* A --loop can make a frame or two of sparse files look like another trace's. */
#define CROSSINGS_TO_REFUSE 3

struct place {
	bool known;
	uint32_t number;
	uint64_t frame;
};

struct pass {
	struct input *input;
	struct apitrace_scan *scan;
	const char *file;
	const struct apitrace_facts *facts;
	const struct names *names;
	struct window *window;

	struct apitrace_event event; /* read, and not yet dealt with */
	int64_t finished_ns;	     /* of the frame before; 0 if none is waiting */
	bool has_gpu, has_cpu, has_pixels;

	/* Call numbers rise from frame to frame, unless the replay looped or had several traces. */
	struct place lowest;		      /* in this frame */
	struct place highest, highest_before; /* so far; in the frames before this */
	bool went_back;
};

struct merger {
	const struct apitrace_merge_options *options;
	struct apitrace_merge_result *result;
	struct pass gpu, cpu;
	const struct pass *timekeeper; /* whose rendering_finished lines are kept */
	size_t rendered_written;
	char *first_lone; /* describes the first row without a partner */
	char *first_crossing;
	unsigned crossings;
	struct error *refusal;
	uint32_t same_name[APITRACE_MAX_NAMES]; /* a GPU name's number in the CPU file, plus one */
	struct pairing pairing;
	struct writer writer;
};

static void merger_destroy(struct merger *merger)
{
	if (!merger)
		return;
	apitrace_scan_destroy(merger->gpu.scan);
	apitrace_scan_destroy(merger->cpu.scan);
	input_destroy(merger->gpu.input);
	input_destroy(merger->cpu.input);
	error_destroy(merger->writer.error);
	free(merger->first_lone);
	free(merger->first_crossing);
	free(merger);
}
DEFINE_AUTO(merger)

static struct error *advance(struct pass *pass)
{
	return apitrace_scan_next(pass->scan, &pass->event);
}

static struct error *open_pass(struct pass *pass, const char *path, struct window *window,
			       struct progress *progress)
{
	TRY(input_open(path, &pass->input));
	input_show_progress(pass->input, progress);
	pass->scan = apitrace_scan_create(
		pass->input, &(struct apitrace_scan_options){ .threads = READING_THREADS });
	pass->file = input_name(pass->input);
	pass->facts = apitrace_scan_facts(pass->scan);
	pass->names = apitrace_scan_names(pass->scan);
	pass->window = window;
	return advance(pass);
}

/* Reads until the window is full, or the frame or the file is at its end. */
static struct error *fill_window(struct pass *pass)
{
	struct window *window = pass->window;
	struct apitrace_event *event = &pass->event;
	for (;;) {
		window->ends_frame =
			event->kind == APITRACE_FRAME_END || event->kind == APITRACE_END;
		if (window->ends_frame)
			return NULL;
		if (event->kind == APITRACE_FRAME_FINISHED)
			pass->finished_ns = event->finished_ns;
		if (event->kind == APITRACE_ROWS) {
			size_t count = MIN(event->count, PAIRING_WINDOW_ROWS - window->count);
			memcpy(window->rows + window->count, event->rows,
			       count * sizeof(*event->rows));
			window->count += count;
			event->rows += count;
			event->count -= count;
			if (event->count)
				return NULL;
		}
		TRY(advance(pass));
	}
}

static struct error *different_traces(const struct merger *merger, struct error *difference)
{
	return error_prefix(difference, "%s and %s are profiles of different traces",
			    merger->gpu.file, merger->cpu.file);
}

static struct error *swapped(const struct merger *merger)
{
	return error_new(
		"the files are swapped: %s, given as -gpu, has CPU times, and %s, given as "
		"-cpu, has GPU times",
		merger->gpu.file, merger->cpu.file);
}

static bool is_same_name(struct merger *merger, uint32_t gpu_name, uint32_t cpu_name)
{
	if (!merger->same_name[gpu_name] && strcmp(names_text(merger->gpu.names, gpu_name),
						   names_text(merger->cpu.names, cpu_name)) == 0)
		merger->same_name[gpu_name] = cpu_name + 1;
	return merger->same_name[gpu_name] == cpu_name + 1;
}

static struct error *check_pair(struct merger *merger, const struct apitrace_row *gpu,
				const struct apitrace_row *cpu)
{
	if (!is_same_name(merger, gpu->name, cpu->name) || gpu->program != cpu->program)
		return different_traces(
			merger,
			error_new("in frame %" PRIu64 ", call %" PRIu32
				  " is %s with program %" PRIu32
				  " in the first, but %s with program %" PRIu32 " in the second",
				  merger->result->frames, gpu->number,
				  names_text(merger->gpu.names, gpu->name), gpu->program,
				  names_text(merger->cpu.names, cpu->name), cpu->program));
	if (!merger->gpu.has_gpu && !merger->cpu.has_cpu && merger->gpu.has_cpu &&
	    merger->cpu.has_gpu)
		return swapped(merger);
	return NULL;
}

static void note_row(struct pass *pass, const struct apitrace_row *row, uint64_t frame)
{
	if (!row)
		return;
	pass->has_gpu |= apitrace_row_has_gpu(row);
	pass->has_cpu |= apitrace_row_has_cpu(row);
	pass->has_pixels |= row->pixels != 0;
	if (!pass->lowest.known || row->number < pass->lowest.number)
		pass->lowest = (struct place){ true, row->number, frame };
	if (row->number >= pass->highest.number)
		pass->highest = (struct place){ true, row->number, frame };
}

/* A row takes each clock from that clock's pass alone, since two runs share no time base. */
static void write_row(struct merger *merger, const struct apitrace_row *gpu,
		      const struct apitrace_row *cpu)
{
	struct apitrace_row row = gpu ? *gpu : *cpu;
	row.cpu_start = cpu ? cpu->cpu_start : 0;
	row.cpu_ns = cpu ? cpu->cpu_ns : 0;
	if (!gpu) {
		row.gpu_start = row.gpu_ns = 0;
		if (merger->gpu.has_pixels && !merger->cpu.has_pixels)
			row.pixels = -1;
	} else if (cpu) {
		if (!merger->gpu.has_pixels)
			row.pixels = cpu->pixels;
		if (!(row.vsize_start | row.vsize_change | row.rss_start | row.rss_change))
			for (int i = APITRACE_VSIZE_START; i <= APITRACE_RSS_CHANGE; i++)
				row.values[i] = cpu->values[i];
	}
	const struct pass *source = gpu ? &merger->gpu : &merger->cpu;
	writer_add_row(&merger->writer, &row, &source->names->items[row.name]);
}

static void note_lone_row(struct merger *merger, const struct pass *pass,
			  const struct apitrace_row *row, uint64_t *count)
{
	++*count;
	if (!merger->first_lone)
		merger->first_lone = xasprintf(
			"call %" PRIu32 " (%s) of frame %" PRIu64 " is only in %s", row->number,
			names_text(pass->names, row->name), merger->result->frames, pass->file);
}

static bool join_rows(void *context, const struct apitrace_row *gpu, const struct apitrace_row *cpu)
{
	struct merger *merger = context;
	note_row(&merger->gpu, gpu, merger->result->frames);
	note_row(&merger->cpu, cpu, merger->result->frames);
	if (!cpu)
		note_lone_row(merger, &merger->gpu, gpu, &merger->result->gpu_only);
	else if (!gpu)
		note_lone_row(merger, &merger->cpu, cpu, &merger->result->cpu_only);
	else if ((merger->refusal = check_pair(merger, gpu, cpu)))
		return false;
	else
		merger->result->paired++;
	write_row(merger, gpu, cpu);
	return true;
}

/* The GPU file's, from the first not yet written until @count. */
static void write_rendered(struct merger *merger, size_t count)
{
	for (; !merger->options->rows_only && merger->rendered_written < count;
	     merger->rendered_written++) {
		writer_add_text(&merger->writer,
				merger->gpu.facts->rendered[merger->rendered_written].line);
		writer_add_text(&merger->writer, "\n");
	}
}

/* The lines between two frames. A file's last Rendered line waits until all has been checked. */
static void write_interlude(struct merger *merger)
{
	/* One file's times throughout, as each run has its own. */
	if (!merger->timekeeper && (merger->gpu.finished_ns || merger->cpu.finished_ns))
		merger->timekeeper = merger->gpu.finished_ns ? &merger->gpu : &merger->cpu;
	int64_t finished_ns = merger->timekeeper ? merger->timekeeper->finished_ns : 0;
	merger->gpu.finished_ns = merger->cpu.finished_ns = 0;
	if (finished_ns) {
		AUTO_FREE char *line = xasprintf("rendering_finished %" PRId64 "\n", finished_ns);
		writer_add_text(&merger->writer, line);
	}
	if (merger->gpu.event.kind != APITRACE_END)
		write_rendered(merger, merger->gpu.facts->rendered_count);
}

static struct error *merge_frame(struct merger *merger)
{
	bool done;
	do {
		TRY(fill_window(&merger->gpu));
		TRY(fill_window(&merger->cpu));
		write_interlude(merger);
		done = merger->gpu.window->ends_frame && merger->cpu.window->ends_frame;
		if (!pairing_flush(&merger->pairing, join_rows, merger))
			return TAKE(merger->refusal);
		if (merger->writer.error)
			return TAKE(merger->writer.error);
	} while (!done);
	return NULL;
}

/* Only a run that was cut off may have fewer frames than the other. */
static struct error *check_length(const struct merger *merger, const struct pass *pass,
				  const struct pass *other)
{
	if (pass->event.kind != APITRACE_END || !pass->facts->complete)
		return NULL;
	return different_traces(merger,
				error_new("%s ends after %" PRIu64 " frames, but %s has more",
					  pass->file, pass->facts->frames, other->file));
}

static bool lies_behind(const struct pass *pass, const struct pass *other)
{
	return pass->lowest.known && other->highest_before.known &&
	       pass->lowest.number <= other->highest_before.number;
}

static void note_crossing(struct merger *merger, const struct pass *pass, const struct pass *other)
{
	if (!lies_behind(pass, other) || merger->crossings++)
		return;
	merger->first_crossing =
		xasprintf("call %" PRIu32 " is in frame %" PRIu64
			  " of %s, but %s has reached call %" PRIu32 " by frame %" PRIu64,
			  pass->lowest.number, pass->lowest.frame, pass->file, other->file,
			  other->highest_before.number, other->highest_before.frame);
}

/* Two traces may share no call number within any frame; then their frames end at other calls. */
static struct error *check_frame_bounds(struct merger *merger)
{
	struct pass *gpu = &merger->gpu, *cpu = &merger->cpu;
	gpu->went_back |= lies_behind(gpu, gpu);
	cpu->went_back |= lies_behind(cpu, cpu);
	if (gpu->went_back || cpu->went_back)
		return NULL;
	note_crossing(merger, gpu, cpu);
	note_crossing(merger, cpu, gpu);
	gpu->highest_before = gpu->highest;
	cpu->highest_before = cpu->highest;
	gpu->lowest.known = cpu->lowest.known = false;
	if (merger->crossings < CROSSINGS_TO_REFUSE)
		return NULL;
	return different_traces(merger, error_new("%s", merger->first_crossing));
}

static struct error *check_has_calls(const struct pass *pass, const char *flags)
{
	if (pass->event.kind != APITRACE_END || pass->facts->rows)
		return NULL;
	return error_new("%s: no calls to merge; replay with %s", pass->file, flags);
}

static struct error *merge_frames(struct merger *merger)
{
	struct pass *gpu = &merger->gpu, *cpu = &merger->cpu;
	for (;;) {
		TRY(merge_frame(merger));
		TRY(check_frame_bounds(merger));
		TRY(check_has_calls(gpu, "--pgpu"));
		TRY(check_has_calls(cpu, "--pcpu --min-cpu-time=0"));
		if (gpu->event.kind == APITRACE_END && cpu->event.kind == APITRACE_END)
			return NULL;
		TRY(check_length(merger, gpu, cpu));
		TRY(check_length(merger, cpu, gpu));
		writer_add_text(&merger->writer, "frame_end\n");
		merger->result->frames++;
		TRY(advance(gpu));
		TRY(advance(cpu));
	}
}

static struct error *check_identity(const struct merger *merger)
{
	static const char *const keys[] = { "TRACE_SHA256", "TRACE_ID" };
	for (size_t i = 0; i < ARRAY_SIZE(keys); i++) {
		const char *gpu = apitrace_trailer_value(merger->gpu.facts, keys[i]);
		const char *cpu = apitrace_trailer_value(merger->cpu.facts, keys[i]);
		if (text_is_empty(gpu) || text_is_empty(cpu))
			continue;
		if (strcmp(gpu, cpu) != 0)
			return different_traces(
				merger, error_new("%s is %s in the first, but %s in the second",
						  keys[i], gpu, cpu));
		break; /* equal hashes settle it, whatever the ids */
	}
	if (!merger->result->paired)
		return different_traces(
			merger, error_new("they have no call in common; the first difference: %s",
					  merger->first_lone));
	return NULL;
}

static struct error *check_clock(struct merger *merger, const struct pass *pass, bool measured,
				 const char *clock, const char *flag)
{
	if (measured)
		return NULL;
	if (!merger->options->allow_unmeasured)
		return error_new("%s: no %s times; replay with %s", pass->file, clock, flag);
	strlist_addf(&merger->result->warnings, "%s: no %s times", pass->file, clock);
	return NULL;
}

static struct error *check_clocks(struct merger *merger)
{
	const struct pass *gpu = &merger->gpu, *cpu = &merger->cpu;
	if (!(gpu->has_gpu && cpu->has_cpu) && gpu->has_cpu && cpu->has_gpu)
		return swapped(merger);
	TRY(check_clock(merger, gpu, gpu->has_gpu, "GPU", "--pgpu"));
	return check_clock(merger, cpu, cpu->has_cpu, "CPU", "--pcpu --min-cpu-time=0");
}

static void write_ending(struct merger *merger)
{
	const struct apitrace_facts *gpu = merger->gpu.facts, *cpu = merger->cpu.facts;
	strlist_add_all(&merger->result->warnings, &gpu->warnings);
	strlist_add_all(&merger->result->warnings, &cpu->warnings);
	merger->result->complete = gpu->complete && cpu->complete;
	if (merger->result->complete)
		write_rendered(merger, gpu->rendered_count);
	if (!merger->options->rows_only)
		writer_add_text(&merger->writer,
				strbuf_text(gpu->trailer.length ? &gpu->trailer : &cpu->trailer));
}

struct error *apitrace_merge(const char *gpu_path, const char *cpu_path, struct output *output,
			     const struct apitrace_merge_options *options,
			     struct apitrace_merge_result *result)
{
	*result = (struct apitrace_merge_result){ 0 };
	if (strcmp(gpu_path, "-") == 0 && strcmp(cpu_path, "-") == 0)
		return error_of(ERROR_USAGE, "only one of the two files can come from stdin");
	AUTO(merger) *merger = xcalloc(1, sizeof(*merger));
	merger->options = options;
	merger->result = result;
	merger->writer.output = output;
	TRY(open_pass(&merger->gpu, gpu_path, &merger->pairing.gpu, options->progress));
	TRY(open_pass(&merger->cpu, cpu_path, &merger->pairing.cpu, NULL));

	writer_add_text(&merger->writer, APITRACE_HEADER "\n");
	TRY(merge_frames(merger));
	TRY(check_identity(merger));
	TRY(check_clocks(merger));
	write_ending(merger);
	return writer_finish(&merger->writer);
}
