#include "console/spans/format.h"

#include "console/spans/commands.h"
#include "formats/span_readers.h"

#include <inttypes.h>

static const struct span_reader *const readers[] = { &tracer_reader, &chrome_reader,
						     &mediapipe_reader };

static const struct span_reader *find_reader(const char *head, size_t length)
{
	for (size_t i = 0; i < ARRAY_SIZE(readers); i++) {
		if (readers[i]->sniff(head, length))
			return readers[i];
	}
	return NULL;
}

static const struct span_reader *reader_of(const struct input *input)
{
	size_t length;
	const char *head = input_head(input, &length);
	return find_reader(head, length);
}

static bool sniff(const char *head, size_t length)
{
	return find_reader(head, length);
}

static char *recording(struct input *input)
{
	const struct span_reader *reader = reader_of(input);
	return reader && reader->recording ? reader->recording(input) : NULL;
}

static void span_files_deinit(struct span_files *files)
{
	input_destroy(files->owned);
}

struct error *span_files_next(struct span_files *files)
{
	const struct span_reader *reader = reader_of(TAKE(files->input));
	input_destroy(TAKE(files->owned));
	if (files->opened == files->more->count)
		return NULL;
	TRY(input_open(files->more->items[files->opened++], &files->owned));
	if (reader_of(files->owned) != reader)
		return error_new("%s is of another kind than the traces beside it; open it alone",
				 input_name(files->owned));
	files->input = files->owned;
	return NULL;
}

static void add_warnings(struct span_trace *trace, const char *name)
{
	STRBUF(left);
	for (enum leftover kind = 0; kind < LEFTOVERS; kind++) {
		if (trace->leftovers[kind])
			strbuf_addf(&left, "%s%s: %" PRId64, left.length ? "; " : "",
				    leftover_names[kind].phrase, trace->leftovers[kind]);
	}
	if (left.length)
		strlist_addf(&trace->warnings, "%s: left out of the figures: %s", name, left.data);
	if (trace->cut_off)
		strlist_addf(&trace->warnings, "%s%s is cut off; what came before is used", name,
			     trace->files > 1 ? " or a file that belongs to it" : "");
}

static struct error *read_trace(struct input *input, const struct strlist *more_files,
				struct span_trace **out)
{
	const struct span_reader *reader = reader_of(input);
	if (!reader)
		return error_new("%s has changed since it was opened", input_name(input));
	SPAN_BUILDER(builder);
	CLEANUP(span_files_deinit) struct span_files files = { input, more_files };
	builder.trace->files = (int64_t)more_files->count + 1;
	TRY(reader->read(&files, &builder));
	TRY(error_prefix(builder_finish(&builder, out), "%s", input_name(input)));
	add_warnings(*out, input_name(input));
	return NULL;
}

static struct error *load(struct input *input, struct capture *capture)
{
	struct span_trace *trace = NULL;
	TRY(read_trace(input, &capture->more_files, &trace));
	capture->data = trace;
	capture->complete = !trace->cut_off;
	capture->extent = trace->files > 1 ? xasprintf("%" PRId64 " events in %" PRId64 " files",
						       trace->events, trace->files)
					   : xasprintf("%" PRId64 " events", trace->events);
	capture->times = (struct time_axis){ trace->first_ns, trace->last_ns,
					     trace->source == SOURCE_TRACER && trace->events };
	strlist_add_all(&capture->warnings, &trace->warnings);
	return NULL;
}

/* Nesting and links need all spans of a run, so one trace at a time is held whole. */
static struct error *summarise_files(struct input *input, const struct strlist *more_files,
				     struct summary *summary)
{
	AUTO(span_trace) *trace = NULL;
	TRY(read_trace(input, more_files, &trace));
	span_summarise(trace, summary);
	return NULL;
}

static void destroy(void *data)
{
	span_trace_destroy(data);
}

static void list_names(const struct capture *capture, struct strlist *names)
{
	const struct span_trace *trace = capture->data;
	for (uint32_t id = 0; id < trace->names.count; id++)
		strlist_add(names, names_text(&trace->names, id));
	for (size_t i = 0; i < trace->track_count; i++)
		strlist_add(names, trace->tracks[i].name);
}

static const struct command *const commands[] = {
	&spans_prof_command,	   &show_spans_command,
	&list_spans_command,	   &show_counters_command,
	&show_calculators_command, &chain_latency_command,
	&critical_path_command,	   &spans_records_command,
	&spans_plot_command,	   &spans_explain_command,
	&spans_export_command,	   &spans_report_command,
	&time_range_command,	   NULL,
};

const struct format spans_format = {
	.name = "spans",
	.summary = "a trace of spans",
	.sniff = sniff,
	.load = load,
	.destroy = destroy,
	.recording = recording,
	.summarise_files = summarise_files,
	.greet = spans_greet,
	.list_names = list_names,
	.commands = commands,
};
