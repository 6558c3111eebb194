#include "console/sched/commands.h"

#include "console/sched/timeline.h"

static const struct table_column columns[] = {
	{ "label" }, { "file" }, { "cpu_spans" }, { "state_spans" }, { "gpu_spans" }, { 0 },
};
static const struct table_schema schema = { "export", columns, FOR_PROGRAMS };

static struct error *run(const struct query *query, struct report *report)
{
	struct trace_views views;
	const char *path, *wanted = query_text(query, &sched_option_any_task, NULL);
	TRY(trace_views_of(query, &views));
	views.count = 1;
	if (wanted)
		TRY(trace_views_choose(&views, wanted));
	TRY(query_destination(query, &option_trace, NULL, &path));
	const struct trace_view *view = views.items;

	AUTO(chrome_trace) *out = NULL;
	TRY(chrome_trace_open(path, &out));
	const struct sched_timeline_options options = { view->window,
							view->task ? &view->task->tid : NULL,
							view->task != NULL };
	struct sched_timeline timeline = sched_timeline_write(view->trace, &options, out);
	AUTO_FREE char *note = xasprintf("Times count from %s on the trace's clock.",
					 seconds_text(view->window.origin_ns).text);
	TRY(chrome_trace_commit(out, note));

	TABLE_ADD(report_table(report, &schema), cell_text(view->label), cell_text(path),
		  cell_int(timeline.cpu_spans), cell_int(timeline.state_spans),
		  cell_int(timeline.gpu_spans));
	AUTO_FREE char *what =
		xasprintf("%zu slices on CPUs, %zu thread states and %zu GPU jobs",
			  timeline.cpu_spans, timeline.state_spans, timeline.gpu_spans);
	export_add_note(path, what, view->label,
			(int64_t)(timeline.cpu_spans + timeline.state_spans), report);
	return NULL;
}

const struct command sched_export_command = {
	.name = "export",
	.summary = "write Chrome trace JSON, for Perfetto",
	.help = "Writes one trace: who ran on each CPU, the states of each thread, GPU jobs and\n"
		"vblanks. A task or a range makes the file smaller.",
	.options = OPTIONS(&option_trace, &sched_option_any_task, &option_p1, &option_p2),
	.captures = 1,
	.run = run,
};
