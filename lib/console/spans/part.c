/* What a trace holds: show-prof, show-records, and the greeting. */
#include "console/spans/commands.h"

static const struct table_column columns[] = {
	{ "label", .audience = FOR_PROGRAMS },
	{ "format", .audience = FOR_PROGRAMS },
	{ "source", "Source" },
	{ "complete", "Complete", UNIT_BOOL },
	{ "files", "Files", UNIT_COUNT },
	{ "events", "Events", UNIT_COUNT },
	{ "duration_ns", "Duration", UNIT_NS },
	{ "processes", "Processes", UNIT_COUNT },
	{ "threads", "Threads with spans", UNIT_COUNT },
	{ "spans", "Spans", UNIT_COUNT },
	{ "total_ns", .unit = UNIT_NS, FOR_PROGRAMS },
	{ "async_spans", "Async spans", UNIT_COUNT },
	{ "instants", "Instants", UNIT_COUNT },
	{ "flows", "Flows", UNIT_COUNT },
	{ "counter_samples", "Counter samples", UNIT_COUNT },
	{ "overlapping_spans", .unit = UNIT_COUNT, FOR_PROGRAMS },
};

struct census {
	int64_t kinds[SPAN_UNCLOSED + 1];
	int64_t threads, total_ns, flows, samples;
};

static struct census take_census(const struct view *view)
{
	const struct span_trace *trace = view->spans;
	struct census census = { 0 };
	AUTO_FREE bool *busy = xcalloc(trace->track_count + 1, sizeof(*busy));
	for (size_t i = 0; i < trace->span_count; i++) {
		const struct span *span = span_at(trace, i);
		if (!window_has(view->window, span->start_ns))
			continue;
		census.kinds[span->kind]++;
		if (!span_is_work(span))
			continue;
		census.total_ns += span_duration(span);
		census.threads += !busy[span->track];
		busy[span->track] = true;
	}
	for (size_t i = 0; i < trace->link_count; i++)
		census.flows +=
			window_has(view->window, span_at(trace, trace->links[i].to)->start_ns);
	const struct counter_sample *samples = trace->samples.data;
	for (size_t i = 0; i < trace->sample_count; i++)
		census.samples += window_has(view->window, samples[i].time_ns);
	return census;
}

static void add_row(struct table *table, const struct view *view)
{
	const struct span_trace *trace = view->spans;
	struct census census = take_census(view);
	struct cell cells[ARRAY_SIZE(columns) + LEFTOVERS] = {
		cell_text(view->label),
		cell_text(part_types[PART_SPANS].name),
		cell_text(span_source_name(trace->source)),
		cell_bool(!trace->cut_off),
		cell_int(trace->files),
		cell_int(trace->events),
		cell_int(view->window.last_ns - view->window.first_ns),
		cell_int(trace->process_count),
		cell_int(census.threads),
		cell_int(census.kinds[SPAN_NESTED] + census.kinds[SPAN_OVERLAPPING]),
		cell_int(census.total_ns),
		cell_int(census.kinds[SPAN_ASYNC]),
		cell_int(census.kinds[SPAN_INSTANT]),
		cell_int(census.flows),
		cell_int(census.samples),
		cell_int(census.kinds[SPAN_OVERLAPPING]),
	};
	/* Only our own tracer counts what it loses. */
	for (enum leftover kind = 0; kind < LEFTOVERS; kind++)
		cells[ARRAY_SIZE(columns) + kind] =
			cell_if(kind != LEFT_LOST || trace->source == SOURCE_TRACER,
				cell_int(trace->leftovers[kind]));
	table_add_row(table, cells, ARRAY_SIZE(cells));
}

static struct error *add_rows(const struct query *query, const struct view *view,
			      struct report *report)
{
	(void)query;
	struct table_column all[ARRAY_SIZE(columns) + LEFTOVERS + 1] = { 0 };
	memcpy(all, columns, sizeof(columns));
	for (enum leftover kind = 0; kind < LEFTOVERS; kind++)
		all[ARRAY_SIZE(columns) + kind] =
			(struct table_column){ leftover_names[kind].key, .unit = UNIT_COUNT,
					       FOR_PROGRAMS };
	const struct table_schema schema = { "profiles", all, .layout = LAYOUT_RECORD };
	struct table *table = report_table(report, &schema);
	table_set_title(table, "%s", view->label);
	add_row(table, view);
	return NULL;
}

static const struct table_column kind_columns[] = {
	LABEL_COLUMN,
	{ "record", "record" },
	{ "count", "in the whole file", UNIT_COUNT },
	{ 0 },
};
static const struct table_schema kind_schema = { "record_counts", kind_columns };

static struct error *run_records(const struct query *query, struct report *report)
{
	struct table *table = report_sided_table(report, &kind_schema, query->views.count);
	FOR_EACH_VIEW(view, &query->views) {
		const struct span_trace *trace = view->spans;
		size_t first = table->row_count;
		for (const struct event_count *kind = trace->kinds;
		     kind < trace->kinds + SPAN_EVENT_KINDS; kind++) {
			if (kind->count && query_wants(query, kind->name))
				TABLE_ADD(table, cell_text(view->label), cell_text(kind->name),
					  cell_int(kind->count));
		}
		selection_cut(query_selection(query), table, first, "records", report);
	}
	table_hide_if_empty(table);
	return NULL;
}

const struct command spans_records_command = {
	.name = "show-records",
	.summary = "how many events of each kind the file holds",
	.help = "By phase for Chrome JSON, by event type for MediaPipe, and by call for the tracer\n"
		"library. Events that could not be used count too.",
	.options = OPTIONS(&option_filter, &option_limit),
	.needs = PART_BIT(PART_SPANS),
	.run = run_records,
};

static void greet(const struct query *query, const struct view *view, struct report *report,
		  struct strlist *next)
{
	(void)query;
	const struct span_trace *trace = view->spans;
	struct census census = take_census(view);
	report_line(report, "  %s, %" PRId64 " spans on %" PRId64 " thread%s, %" PRId64 " flows",
		    TIME_TEXT(view->window.last_ns - view->window.first_ns),
		    census.kinds[SPAN_NESTED] + census.kinds[SPAN_OVERLAPPING], census.threads,
		    census.threads == 1 ? "" : "s", census.flows);
	AUTO_FREE char *busiest = describe_busiest(view);
	if (busiest)
		report_line(report, "  %s", busiest);
	strlist_add(next, trace->calculators ? "show-calculators" : "show-spans");
	if (trace->link_count)
		strlist_add(next, "critical-path");
}

static void list_names(const struct view *view, struct strlist *names)
{
	const struct span_trace *trace = view->spans;
	for (uint32_t id = 0; id < trace->names.count; id++)
		strlist_add(names, names_text(&trace->names, id));
	for (size_t i = 0; i < trace->track_count; i++)
		strlist_add(names, trace->tracks[i].name);
}

const struct part_console spans_console = {
	.title = "A trace of spans",
	.to[SHOW_PROF] = &(const struct contribution){ .rows = add_rows },
	.to[EXPLAIN] = &spans_explain,
	.to[PLOT] = &spans_plot,
	.to[EXPORT] = &spans_export,
	.to[REPORT] = &spans_page,
	.greet = greet,
	.list_names = list_names,
	.on_threads = true,
};
