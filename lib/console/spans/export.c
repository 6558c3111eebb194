#include "console/spans/commands.h"

#include <inttypes.h>

/* DevTools binds a flow only to spans of its own category. */
#define CATEGORY "span"
#define MAX_REAL_ID (1 << 22)

static const struct table_column columns[] = {
	{ "label" },
	{ "file" },
	{ "spans", .unit = UNIT_COUNT },
	{ "flows", .unit = UNIT_COUNT },
	{ "counter_samples", .unit = UNIT_COUNT },
	{ 0 },
};
static const struct table_schema schema = { "export", columns, FOR_PROGRAMS };

struct span_exporter {
	const struct span_view *view;
	struct chrome_trace *out;
	bool real_pids;
	int64_t spans, instants, flows, samples;
};

static bool is_real_id(int64_t id)
{
	return id > 0 && id <= MAX_REAL_ID;
}

static bool pids_are_usable(const struct span_trace *trace)
{
	CLEANUP(names_deinit) struct names seen = { 0 };
	for (size_t i = 0; i < trace->process_count; i++) {
		const int64_t *pid = &trace->processes[i].pid;
		if (!is_real_id(*pid) || names_intern(&seen, (const char *)pid, sizeof(*pid)) != i)
			return false;
	}
	return true;
}

static int64_t pid_of(const struct span_exporter *exporter, uint32_t process)
{
	return exporter->real_pids ? exporter->view->trace->processes[process].pid : process + 1;
}

static struct chrome_track track_of(const struct span_exporter *exporter, uint32_t index)
{
	const struct span_track *track = &exporter->view->trace->tracks[index];
	return (struct chrome_track){ pid_of(exporter, track->process),
				      is_real_id(track->tid) ? track->tid
							     : MAX_REAL_ID + 1 + index };
}

static struct chrome_event event_of(const struct span_exporter *exporter, const struct span *span)
{
	return (struct chrome_event){ track_of(exporter, span->track),
				      span_name(exporter->view->trace, span), CATEGORY,
				      span->start_ns - exporter->view->window.origin_ns,
				      span_duration(span) };
}

static void write_names(const struct span_exporter *exporter)
{
	const struct span_trace *trace = exporter->view->trace;
	for (uint32_t i = 0; i < trace->process_count; i++)
		chrome_trace_process(exporter->out, pid_of(exporter, i),
				     text_or(trace->processes[i].name, "process"));
	for (uint32_t i = 0; i < trace->track_count; i++)
		chrome_trace_thread(exporter->out, track_of(exporter, i), trace->tracks[i].name);
}

static void write_spans(struct span_exporter *exporter)
{
	const struct span_trace *trace = exporter->view->trace;
	const struct chrome_arg unclosed[] = { { "unclosed", cell_bool(true) }, { 0 } };
	for (size_t i = 0; i < trace->span_count && chrome_trace_ok(exporter->out); i++) {
		const struct span *span = span_at(trace, trace->order[i]);
		if (!window_has(exporter->view->window, span->start_ns))
			continue;
		struct chrome_event event = event_of(exporter, span);
		event.args = span->kind == SPAN_UNCLOSED ? unclosed : NULL;
		if (span->kind == SPAN_NESTED)
			chrome_trace_span(exporter->out, &event);
		else if (span->kind == SPAN_OVERLAPPING || span->kind == SPAN_ASYNC)
			chrome_trace_async(exporter->out, &event);
		else
			chrome_trace_instant(exporter->out, &event);
		*(span->kind <= SPAN_ASYNC ? &exporter->spans : &exporter->instants) += 1;
	}
}

static bool can_hold_flow(const struct span_exporter *exporter, const struct span *span)
{
	return span->kind != SPAN_OVERLAPPING && span->kind != SPAN_ASYNC &&
	       window_has(exporter->view->window, span->start_ns);
}

static void write_flows(struct span_exporter *exporter)
{
	const struct span_trace *trace = exporter->view->trace;
	for (size_t i = 0; i < trace->link_count && chrome_trace_ok(exporter->out); i++) {
		const struct span *from = span_at(trace, trace->links[i].from);
		const struct span *to = span_at(trace, trace->links[i].to);
		if (!can_hold_flow(exporter, from) || !can_hold_flow(exporter, to))
			continue;
		struct chrome_event start = event_of(exporter, from), end = event_of(exporter, to);
		start.name = end.name = "link";
		chrome_trace_flow(exporter->out, &start, FLOW_START, ++exporter->flows);
		chrome_trace_flow(exporter->out, &end, FLOW_END, exporter->flows);
	}
}

static void write_counters(struct span_exporter *exporter)
{
	const struct span_view *view = exporter->view;
	const struct counter_sample *samples = view->trace->samples.data;
	for (size_t i = 0; i < view->trace->sample_count && chrome_trace_ok(exporter->out); i++) {
		if (!window_has(view->window, samples[i].time_ns))
			continue;
		struct counter counter = view->trace->counters[samples[i].counter];
		const struct chrome_arg args[] = {
			{ text_or(counter.series, "value"), cell_real(samples[i].value) }, { 0 }
		};
		counter.series = "";
		AUTO_FREE char *name = counter_label(&counter);
		int64_t pid = pid_of(exporter, counter.process);
		struct chrome_event event = { { pid, pid },
					      name,
					      CATEGORY,
					      samples[i].time_ns - view->window.origin_ns,
					      .args = args };
		chrome_trace_counter(exporter->out, &event);
		exporter->samples++;
	}
}

struct error *run_spans_export(const struct query *query, const struct span_company *company,
			       struct report *report)
{
	struct span_sides sides;
	const char *path;
	TRY(query_span_sides(query, &sides));
	TRY(query_destination(query, &option_trace, NULL, &path));
	const struct span_view *view = sides.views;
	AUTO(chrome_trace) *out = NULL;
	TRY(chrome_trace_open(path, &out));
	struct span_exporter exporter = { view, out, pids_are_usable(view->trace) };
	write_names(&exporter);
	write_spans(&exporter);
	write_flows(&exporter);
	write_counters(&exporter);
	if (chrome_trace_ok(out) && !exporter.spans && !exporter.instants && !exporter.samples)
		return error_new("%s has nothing to export; show-prof tells what it holds",
				 view->label);
	AUTO(report) *more = report_create();
	if (company && company->joins(query, sides.sides[0], more))
		company->add_tracks(query, sides.sides[0], view, out, more);
	AUTO_FREE char *note = xasprintf("Time 0 is %s on the clock of the original.",
					 seconds_text(view->window.origin_ns).text);
	TRY(chrome_trace_commit(out, note));

	TABLE_ADD(report_table(report, &schema), cell_text(view->label), cell_text(path),
		  cell_int(exporter.spans), cell_int(exporter.flows), cell_int(exporter.samples));
	AUTO_FREE char *what = xasprintf("%" PRId64 " spans and %" PRId64 " flows", exporter.spans,
					 exporter.flows);
	export_add_note(path, what, view->label, exporter.spans, report);
	report_take(report, more, ITEMS_ALL);
	return NULL;
}

static struct error *run(const struct query *query, struct report *report)
{
	return run_spans_export(query, NULL, report);
}

const struct command spans_export_command = {
	.name = "export",
	.summary = "write Chrome trace JSON, for Perfetto",
	.help = "Writes one trace's spans, instants, flows and counters, and the tracks of the\n"
		"run's scheduler trace if that is open and on the same clock.",
	.options = OPTIONS(&option_trace, &option_p1, &option_p2),
	.captures = 1,
	.run = run,
};
