#include "console/gl/commands.h"

#include "console/destination.h"
#include "console/gl/timeline.h"

static const struct table_column columns[] = {
	{ "label" },
	{ "file" },
	{ "frames", .unit = UNIT_COUNT },
	{ "cpu_spans", .unit = UNIT_COUNT },
	{ "gpu_spans", .unit = UNIT_COUNT },
	{ 0 },
};
static const struct table_schema schema = { "export", columns, FOR_PROGRAMS };

static void add_result(const struct call_view *view, const char *path,
		       const struct apitrace_timeline *timeline, struct report *report)
{
	size_t frames = view->end_frame - view->first_frame;
	TABLE_ADD(report_table(report, &schema), cell_text(view->label), cell_text(path),
		  cell_int(frames), cell_int(timeline->cpu_spans), cell_int(timeline->gpu_spans));
	AUTO_FREE char *what = xasprintf("%zu CPU and %zu GPU spans in %zu frames",
					 timeline->cpu_spans, timeline->gpu_spans, frames);
	export_add_note(path, what, view->label,
			(int64_t)(timeline->cpu_spans + timeline->gpu_spans), report);
	if (timeline->negative)
		report_warning(report, "%zu negative durations are left out", timeline->negative);
	if (timeline->restarts)
		report_note(
			report,
			"The profile's clock starts again %zu times; the parts are laid end to end.",
			timeline->restarts);
}

static struct error *run(const struct query *query, struct report *report)
{
	struct call_view view;
	const char *path;
	TRY(query_view(query, query_side(query), &view));
	TRY(query_destination(query, &option_trace, NULL, &path));

	AUTO(chrome_trace) *trace = NULL;
	TRY(chrome_trace_open(path, &trace));
	const char *note = apitrace_timeline_note(view.profile);
	struct apitrace_timeline timeline = apitrace_timeline_write(&view, trace);
	if (chrome_trace_ok(trace) && !timeline.cpu_spans && !timeline.gpu_spans)
		return error_new("%s has no times to export; replay with --pcpu or --pgpu",
				 view.label);
	TRY(chrome_trace_commit(trace, note));

	add_result(&view, path, &timeline, report);
	if (note)
		report_note(report, "%s", note);
	return NULL;
}

const struct command export_command = {
	.name = "export",
	.summary = "write Chrome trace JSON, for Perfetto",
	.help = "Writes one profile's frames, CPU calls and GPU work as tracks. Separate CPU and\n"
		"GPU passes share no clock, and are aligned frame by frame.",
	.options = OPTIONS(&option_trace, &option_p1, &option_p2, &option_implausible),
	.captures = 1,
	.run = run,
	.applies = lists_frames,
};
