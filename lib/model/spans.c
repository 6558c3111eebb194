#include "model/spans.h"

#include "base/text.h"
#include "model/calculators.h"

#include <inttypes.h>

const struct leftover_name leftover_names[LEFTOVERS] = {
	[LEFT_UNCLOSED] = { "unclosed_spans", "spans that never end" },
	[LEFT_UNMATCHED] = { "unmatched_ends", "ends without a beginning" },
	[LEFT_INVALID] = { "invalid_events", "events without a usable time, duration or id" },
	[LEFT_UNSUPPORTED] = { "unsupported_events", "events of kinds that are not read" },
	[LEFT_UNBOUND] = { "unbound_flows", "flow events outside any span, or against time" },
	[LEFT_LOST] = { "lost_events", "events that the tracer lost" },
	[LEFT_MALFORMED] = { "malformed_events", "events that are not valid JSON" },
	[LEFT_NO_NUMBER] = { "invalid_values", "values of counters that are no numbers" },
	[LEFT_SAMPLES] = { "unread_samples", "samples of a profiler, which are not read" },
};

void span_trace_destroy(struct span_trace *trace)
{
	if (!trace)
		return;
	names_deinit(&trace->names);
	column_deinit(&trace->spans);
	column_deinit(&trace->samples);
	free(trace->order);
	free(trace->processes);
	free(trace->tracks);
	free(trace->links);
	free(trace->gaps);
	free(trace->counters);
	calculators_destroy(trace->calculators);
	strlist_deinit(&trace->warnings);
	arena_deinit(&trace->arena);
	free(trace);
}

const char *span_source_name(enum span_source source)
{
	static const char *const names[] = { "chrome", "smt", "mediapipe", "tracer", "markers" };
	return names[source];
}

char *span_process_label(const struct span_trace *trace, uint32_t index)
{
	const struct span_process *process = &trace->processes[index];
	const char *name = text_or(process->name, "process");
	return process->pid ? xasprintf("%s %" PRId64, name, process->pid) : xstrdup(name);
}

char *span_track_label(const struct span_trace *trace, uint32_t index)
{
	const struct span_track *track = &trace->tracks[index];
	if (trace->process_count == 1)
		return xstrdup(track->name);
	AUTO_FREE char *process = span_process_label(trace, track->process);
	return xasprintf("%s (%s)", track->name, process);
}

char *counter_label(const struct counter *counter)
{
	STRBUF(label);
	strbuf_adds(&label, counter->name);
	if (counter->id && strcmp(counter->id, "0") && strcmp(counter->id, "0x0"))
		strbuf_addf(&label, "[%s]", counter->id);
	if (*counter->series)
		strbuf_addf(&label, " %s", counter->series);
	return strbuf_take(&label);
}
