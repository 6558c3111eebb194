#include "console/spans/commands.h"

/* DevTools binds a flow only to spans of its own category. */
#define CATEGORY "span"
#define MAX_REAL_ID (1 << 22)

struct span_exporter {
	const struct view *view;
	struct chrome_trace *out;
	bool real_pids;
	struct export *counts;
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
	return exporter->real_pids ? exporter->view->spans->processes[process].pid : process + 1;
}

static struct chrome_track track_of(const struct span_exporter *exporter, uint32_t index)
{
	const struct span_track *track = &exporter->view->spans->tracks[index];
	return (struct chrome_track){ pid_of(exporter, track->process),
				      is_real_id(track->tid) ? track->tid
							     : MAX_REAL_ID + 1 + index };
}

static struct chrome_event event_of(const struct span_exporter *exporter, const struct span *span)
{
	return (struct chrome_event){ track_of(exporter, span->track),
				      span_name(exporter->view->spans, span), CATEGORY,
				      span->start_ns - exporter->view->window.origin_ns,
				      span_duration(span) };
}

static void write_names(const struct span_exporter *exporter)
{
	const struct span_trace *trace = exporter->view->spans;
	for (uint32_t i = 0; i < trace->process_count; i++)
		chrome_trace_process(exporter->out, pid_of(exporter, i),
				     text_or(trace->processes[i].name, "process"));
	for (uint32_t i = 0; i < trace->track_count; i++)
		chrome_trace_thread(exporter->out, track_of(exporter, i), trace->tracks[i].name);
}

static void write_spans(struct span_exporter *exporter)
{
	const struct span_trace *trace = exporter->view->spans;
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
		*(span->kind <= SPAN_ASYNC ? &exporter->counts->spans
					   : &exporter->counts->instants) += 1;
	}
}

static bool can_hold_flow(const struct span_exporter *exporter, const struct span *span)
{
	return span->kind != SPAN_OVERLAPPING && span->kind != SPAN_ASYNC &&
	       window_has(exporter->view->window, span->start_ns);
}

static void write_flows(struct span_exporter *exporter)
{
	const struct span_trace *trace = exporter->view->spans;
	for (size_t i = 0; i < trace->link_count && chrome_trace_ok(exporter->out); i++) {
		const struct span *from = span_at(trace, trace->links[i].from);
		const struct span *to = span_at(trace, trace->links[i].to);
		if (!can_hold_flow(exporter, from) || !can_hold_flow(exporter, to))
			continue;
		struct chrome_event start = event_of(exporter, from), end = event_of(exporter, to);
		start.name = end.name = "link";
		chrome_trace_flow(exporter->out, &start, FLOW_START, ++exporter->counts->flows);
		chrome_trace_flow(exporter->out, &end, FLOW_END, exporter->counts->flows);
	}
}

static struct error *write_counters(const struct query *query, struct export *export)
{
	const struct view *view = query_first_view(query);
	const struct span_exporter *exporter =
		&(struct span_exporter){ view, export->out, pids_are_usable(view->spans), export };
	const struct counter_sample *samples = view->spans->samples.data;
	for (size_t i = 0; i < view->spans->sample_count && chrome_trace_ok(exporter->out); i++) {
		if (!window_has(view->window, samples[i].time_ns))
			continue;
		struct counter counter = view->spans->counters[samples[i].counter];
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
		exporter->counts->counter_samples++;
	}
	return NULL;
}

static struct error *add_span_tracks(const struct query *query, struct export *export)
{
	const struct view *view = query_first_view(query);
	struct span_exporter exporter = { view, export->out, pids_are_usable(view->spans), export };
	write_names(&exporter);
	write_spans(&exporter);
	write_flows(&exporter);
	for (size_t i = 0; i < view->spans->track_count && has_scheduler(query, view); i++)
		export_add_thread(export, view->spans->tracks[i].tid);
	export->advice = "show-prof tells what it holds";
	return NULL;
}

const struct contribution spans_export = {
	.tracks = add_span_tracks,
	.help = "Spans, instants, flows and counters.",
};

const struct contribution counters_export = { .tracks = write_counters };
