/* What a capture holds: show-prof, and the greeting. */
#include "console/pipeline/commands.h"

#include "measures/pipeline/thread_spans.h"

static const struct table_column profile_columns[] = {
	{ "label", .audience = FOR_PROGRAMS },
	{ "format", .audience = FOR_PROGRAMS },
	{ "complete", "Complete", UNIT_BOOL },
	{ "recorded_by", "Recorded by" },
	{ "program", "Program" },
	{ "gstreamer", "GStreamer" },
	{ "duration_ns", "Duration", UNIT_NS },
	{ "elements", "Elements", UNIT_COUNT },
	{ "links", "Links", UNIT_COUNT },
	{ "buffers_per_s", "Buffers a second", UNIT_NUMBER },
	{ "slowest_sink", "Slowest sink" },
	{ "records", "Records", UNIT_COUNT, .also = "events" },
	{ "lost_records", "Lost", UNIT_COUNT, .also = "lost_events" },
	{ "other_lines", "Other lines", UNIT_COUNT },
	{ "skipped_lines", "Damaged lines", UNIT_COUNT },
	{ 0 },
};
static const struct table_schema profile_schema = { "profiles", profile_columns,
						    .layout = LAYOUT_RECORD };

static size_t count_elements(const struct pipeline *pipeline)
{
	size_t count = 0;
	for (size_t i = 0; i < pipeline->element_count; i++)
		count += pipeline->elements[i]->role != ROLE_BIN;
	return count;
}

struct error *for_each_process(const struct query *query, const struct view *view,
			       view_command *command, struct report *report)
{
	const struct pipeline *first = view->pipeline;
	if (!first->other_count || query->on_page)
		return command(query, view, report);
	for (size_t i = 0; i <= first->other_count; i++) {
		struct view each = *view;
		if (i) {
			each.pipeline = first->others[i - 1];
			each.label = each.pipeline->label;
		}
		/* An end of the window that no range has moved is the process's own. */
		if (view->window.first_ns <= first->times.first_ns)
			each.window.first_ns = each.pipeline->times.first_ns;
		if (view->window.last_ns >= first->times.last_ns)
			each.window.last_ns = each.pipeline->times.last_ns;
		report_heading(report, "%s, pid %" PRId64, each.pipeline->program,
			       each.pipeline->pid);
		AUTO(report) *own = report_create();
		TRY(command(query, &each, own));
		report_take(report, own, ITEMS_ALL);
	}
	return NULL;
}

void pipeline_note_missing(const struct view *view, const char *what, const char *our_tracer,
			   const char *log_tracers, struct report *report)
{
	if (view->pipeline->origin == ORIGIN_DOT)
		report_note(report, "%s is a graph, and has no %s.", view->label, what);
	else if (view->pipeline->origin == ORIGIN_PLUGIN)
		report_note(report, "%s has no %s; the plugin's %s tracer records them.",
			    view->label, what, our_tracer);
	else
		report_note(report, "%s has no %s; add %s to GST_TRACERS.", view->label, what,
			    log_tracers);
}

static struct error *add_rows(const struct query *query, const struct view *view,
			      struct report *report)
{
	(void)query;
	static const char *const origins[] = {
		[ORIGIN_PLUGIN] = "boardprof plugin",
		[ORIGIN_LOG] = "debug log",
		[ORIGIN_DOT] = "graph dump",
	};
	const struct pipeline *pipeline = view->pipeline;
	LOADS(loads, view);
	const char *sink = NULL;
	double rate = slowest_output(view, &loads, &sink);
	bool is_log = pipeline->origin == ORIGIN_LOG;
	struct table *table = report_table(report, &profile_schema);
	table_set_title(table, "%s", view->label);
	TABLE_ADD(
		table, cell_text(view->label), cell_text(part_types[PART_PIPELINE].name),
		cell_bool(pipeline->complete), cell_text(origins[pipeline->origin]),
		cell_text(pipeline->program), cell_text(pipeline->version),
		cell_if(pipeline->records, cell_int(view->window.last_ns - view->window.first_ns)),
		cell_int(count_elements(pipeline)),
		cell_if(pipeline->link_count || !is_log, cell_int(pipeline->link_count)),
		cell_real(rate), cell_text(sink), cell_int(pipeline->records),
		cell_if(pipeline->origin == ORIGIN_PLUGIN, cell_int(pipeline->lost)),
		cell_if(is_log, cell_int(pipeline->other_lines)),
		cell_if(is_log, cell_int(pipeline->damaged_lines)));
	table_tidy(table);
	return NULL;
}

static void greet(const struct query *query, const struct view *view, struct report *report,
		  struct strlist *next)
{
	(void)query;
	const struct pipeline *pipeline = view->pipeline;
	LOADS(loads, view);
	const char *sink = NULL;
	double rate = slowest_output(view, &loads, &sink);
	if (!pipeline->records)
		report_line(report, "  %zu elements, and no times", count_elements(pipeline));
	else
		report_line(report, "  %s, %zu elements, %" PRId64 " records",
			    TIME_TEXT(view->window.last_ns - view->window.first_ns),
			    count_elements(pipeline), pipeline->records);
	if (sink)
		report_line(report, "  %s buffers a second at %s",
			    quantity_text(rate, UNIT_NUMBER).text, sink);
	if (pipeline->records)
		strlist_split(next, loads.measured ? "bottleneck show-elements" : "show-records",
			      " ");
	if (pipeline->route_count)
		strlist_add(next, "show-latency");
	if (pipeline->element_count)
		strlist_add(next, "graph");
}

static void list_names(const struct view *view, struct strlist *names)
{
	for (size_t i = 0; i < view->pipeline->element_count; i++)
		strlist_add(names, view->pipeline->elements[i]->name);
}

const struct part_console pipeline_console = {
	.title = "A GStreamer pipeline",
	.to[SHOW_PROF] = &(const struct contribution){ .rows = add_rows },
	.to[EXPLAIN] = &pipeline_explain,
	.to[PLOT] = &pipeline_plot,
	.to[EXPORT] = &pipeline_export,
	.to[REPORT] = &pipeline_page,
	.greet = greet,
	.list_names = list_names,
	.on_threads = true,
	.make_spans = pipeline_thread_spans,
};
