#include "formats/apitrace/merge.h"

#include "base/text.h"
#include "formats/apitrace/merger.h"

#include <inttypes.h>

/* For each file. The caller's thread joins and writes, and sets the pace. */
#define READING_THREADS 2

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

static struct error *advance(struct merge_input *pass)
{
	return apitrace_scan_next(pass->scan, &pass->event);
}

static struct error *open_pass(struct merge_input *pass, const char *path,
			       struct row_window *window, struct progress *progress)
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
static struct error *fill_window(struct merge_input *pass)
{
	struct row_window *window = pass->window;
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

static void note_row(struct merge_input *pass, const struct apitrace_row *row, uint64_t frame)
{
	if (!row)
		return;
	pass->has_gpu |= apitrace_row_has_gpu(row);
	pass->has_cpu |= apitrace_row_has_cpu(row);
	pass->has_pixels |= row->pixels != 0;
	if (!pass->lowest.known || row->number < pass->lowest.number)
		pass->lowest = (struct call_place){ true, row->number, frame };
	if (row->number >= pass->highest.number)
		pass->highest = (struct call_place){ true, row->number, frame };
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
	const struct merge_input *source = gpu ? &merger->gpu : &merger->cpu;
	writer_add_row(&merger->writer, &row, &source->names->items[row.name]);
}

static void note_lone_row(struct merger *merger, const struct merge_input *pass,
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
	else if ((merger->refusal = merger_check_pair(merger, gpu, cpu)))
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

static struct error *merge_frames(struct merger *merger)
{
	for (;;) {
		TRY(merge_frame(merger));
		TRY(merger_check_frame(merger));
		if (merger_has_ended(merger))
			return NULL;
		writer_add_text(&merger->writer, "frame_end\n");
		merger->result->frames++;
		TRY(advance(&merger->gpu));
		TRY(advance(&merger->cpu));
	}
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
	TRY(merger_check_whole(merger));
	write_ending(merger);
	return writer_finish(&merger->writer);
}
