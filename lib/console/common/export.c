#include "base/text.h"
#include "console/join.h"

#define MANY_SPANS 2000000

static const struct command_option option_trace = {
	.name = "file",
	.type = OPTION_FILE,
	.argument = "FILE.json",
	.help = "where the trace goes",
	.positional = true,
	.required = true,
	.alias = "out",
};

/* The headings of the counts are how a sentence names them. */
static const struct table_column columns[] = {
	{ "label" },
	{ "file" },
	{ "frames", "frames", UNIT_COUNT },
	{ "cpu_spans", "CPU spans", UNIT_COUNT },
	{ "state_spans", "states of threads", UNIT_COUNT },
	{ "gpu_spans", "GPU spans", UNIT_COUNT },
	{ "spans", "spans", UNIT_COUNT },
	{ "instants", "instants", UNIT_COUNT },
	{ "flows", "flows", UNIT_COUNT },
	{ "counter_samples", "counter samples", UNIT_COUNT },
	{ "interrupt_spans", "spans of interrupts", UNIT_COUNT },
	{ 0 },
};
static const struct table_schema schema = { "export", columns, FOR_PROGRAMS };

void export_add_thread(struct export *export, int64_t tid)
{
	if (tid > 0 && tid <= INT32_MAX)
		names_intern(&export->threads, (const char *)&(int32_t){ (int32_t)tid },
			     sizeof(int32_t));
}

int32_t export_thread(const struct export *export, size_t index)
{
	int32_t tid;
	memcpy(&tid, export->threads.items[index].text, sizeof(tid));
	return tid;
}

static void export_deinit(struct export *export)
{
	chrome_trace_destroy(export->out);
	report_destroy(export->remarks);
	names_deinit(&export->threads);
}

static unsigned parts_with_tracks(void)
{
	unsigned set = 0;
	FOR_EACH_PART(kind, parts_contributing(EXPORT))
		set |= part_consoles[kind]->to[EXPORT]->tracks ? PART_BIT(kind) : 0;
	return set;
}

/* The leading part, and all after it that share its axis. */
static struct error *add_parts(const struct query *query, struct export *export)
{
	const struct view *lead = query_first_view(query);
	unsigned stored = operand_parts(&query->workspace->operands[lead->side]);
	enum part_kind own = part_host(stored, lead->kind);
	FOR_EACH_PART(host, stored & ~(PART_BIT(own) - 1)) {
		if (!(parts_with_guests(PART_BIT(host)) & parts_with_tracks()))
			continue;
		struct query turned = *query;
		struct view *view = turned.views.items;
		AUTO(error) *err = host == own ? NULL : query_join(query, lead, host, view);
		if (err) {
			report_warning(export->remarks, "%s is left out: %s",
				       host == PART_SCHED ? "the scheduler"
							  : part_types[host].description,
				       err->message);
			continue;
		}
		const char *advice = export->advice;
		FOR_EACH_PART(kind, parts_with_guests(PART_BIT(host)) & parts_with_tracks())
			TRY(part_consoles[kind]->to[EXPORT]->tracks(&turned, export));
		export->advice = host == own ? export->advice : advice;
	}
	return NULL;
}

/* "600 spans, 12 flows" */
static char *describe_counts(const struct table *table, int64_t *events)
{
	STRBUF(text);
	for (size_t i = 0; i < table->column_count; i++) {
		int64_t count = columns[i].heading ? table->cells[i].integer : 0;
		if (count)
			strbuf_addf(&text, "%s%" PRId64 " %s", text.length ? ", " : "", count,
				    columns[i].heading);
		*events += count;
	}
	return strbuf_take(&text);
}

static struct error *run(const struct query *query, struct report *report)
{
	const struct view *view = query_first_view(query);
	const char *path;
	TRY(query_destination(query, &option_trace, NULL, &path));
	FOR_EACH_PART(kind, parts_contributing(EXPORT) & ~parts_with_tracks()) {
		const struct contribution *own = part_consoles[kind]->to[EXPORT];
		struct query turned = *query;
		if (text_ends_with(path, own->ending)) {
			if (!operand_find(&query->workspace->operands[view->side], kind))
				return error_new("a %s file needs %s, which %s is not", own->ending,
						 part_types[kind].description, view->label);
			TRY(query_turn_to(&turned, kind));
			return own->save(query_first_view(&turned), path, report);
		}
		if (kind == view->kind)
			return error_new("%s has no times for a trace; name a file that ends in %s",
					 view->label, own->ending);
	}
	CLEANUP(export_deinit) struct export export = { .remarks = report_create() };
	TRY(chrome_trace_open(path, &export.out));
	TRY(add_parts(query, &export));

	struct table *table = report_table(report, &schema);
	TABLE_ADD(table, cell_text(view->label), cell_text(path), cell_int(export.frames),
		  cell_int(export.cpu_spans), cell_int(export.state_spans),
		  cell_int(export.gpu_spans), cell_int(export.spans), cell_int(export.instants),
		  cell_int(export.flows), cell_int(export.counter_samples),
		  cell_int(export.interrupt_spans));
	int64_t events = 0;
	AUTO_FREE char *what = describe_counts(table, &events);
	if (!events && export.advice && chrome_trace_ok(export.out))
		return error_new("%s has nothing to export; %s", view->label, export.advice);
	AUTO_FREE char *origin = xasprintf("Time 0 is %s on the clock of the original.",
					   seconds_text(view->window.origin_ns).text);
	TRY(chrome_trace_commit(export.out,
				text_or(export.placement, view->window.origin_ns ? origin : NULL)));

	report_note(report, "Wrote %s: %s of %s. Open it in Perfetto.", path,
		    text_or(what, "no spans"), view->label);
	warn_of_ending(path, ".json", report);
	if (events > MANY_SPANS)
		report_note(report, "Viewers are slow on so many spans; range narrows the export.");
	report_take(report, export.remarks, ITEMS_ALL);
	if (export.placement)
		report_note(report, "%s", export.placement);
	return NULL;
}

const struct command export_command = {
	.name = "export",
	.summary = "write Chrome trace JSON for Perfetto, or folded stacks",
	.help = "Writes one run: the tracks of all its parts that are on one clock.",
	.options = OPTIONS(&option_trace),
	.common = EXPORT,
	.sides = ONE_SIDE,
	.run = run,
};
