/* What a profile holds: show-prof, and the shorter form that opens the console. */
#include "console/gl/commands.h"

static const struct table_column profile_columns[] = {
	{ "label" },
	{ "format" },
	{ "complete", .unit = UNIT_BOOL },
	{ "frames", .unit = UNIT_COUNT },
	{ "calls", .unit = UNIT_COUNT },
	{ "cpu_total_ns", .unit = UNIT_NS },
	{ "gpu_total_ns", .unit = UNIT_NS },
	{ "implausible_gpu_rows", .unit = UNIT_COUNT },
	{ "partial_frame_calls", .unit = UNIT_COUNT },
	{ "skipped_lines", .unit = UNIT_COUNT },
	{ "fps", .unit = UNIT_NUMBER },
	{ "machine" },
	{ "renderer" },
	{ "command" },
	{ 0 },
};
static const struct table_schema profile_schema = { "profiles", profile_columns, FOR_PROGRAMS };

static const struct table_column run_columns[] = {
	{ "label" },
	{ "frames", .unit = UNIT_COUNT },
	{ "duration_s", .unit = UNIT_NUMBER },
	{ "fps", .unit = UNIT_NUMBER },
	{ 0 },
};
static const struct table_schema run_schema = { "runs", run_columns, FOR_PROGRAMS };

static const struct {
	const char *key, *title;
} trailer_keys[] = {
	{ "MACHINE_NAME", "Machine" },
	{ "OpenGL renderer string", "Renderer" },
	{ "CMD", "Command" },
};

static struct cell clock_sum(const struct view *view, const struct call_totals *totals,
			     enum clock clock)
{
	if (profile_has_clock(view->profile, clock) || !view->profile->frame_metrics_count)
		return cell_statistic(&totals->all.clocks[clock], TOTAL);
	FRAMES(frames, view);
	struct clock_total total = { 0 };
	for (size_t i = 0; i < frames.count; i++) {
		if (frames.items[i].sum_ns[clock] != UNMEASURED)
			clock_total_add(&total, frames.items[i].sum_ns[clock]);
	}
	return cell_statistic(&total, TOTAL);
}

static int64_t count_implausible(const struct view *view)
{
	int64_t count = 0;
	for (size_t i = 0; i < view->profile->implausible_count; i++) {
		const struct apitrace_implausible *each = &view->profile->implausible[i];
		count += each->of_frame
				 ? each->row >= view->first_frame && each->row < view->end_frame
				 : each->row >= view->first_row && each->row < view->end_row;
	}
	return count;
}

static void add_fact(struct report *report, const char *title, struct cell cell, enum unit unit)
{
	STRBUF(text);
	if (cell.kind == CELL_NONE)
		strbuf_adds(&text, "not measured");
	else
		cell_add_readable(&text, cell, unit);
	report_line(report, "  %s: %s", title, strbuf_text(&text));
}

static void add_runs(const struct view *view, struct report *report)
{
	const struct apitrace_facts *facts = &view->profile->facts;
	for (size_t i = 0; i < facts->rendered_count; i++)
		report_line(report, "  %s", facts->rendered[i].line);
	/* Any other profile has one table, so that its CSV is a plain one. */
	if (!has_only_runs(view->profile) && facts->rendered_count < 2)
		return;
	struct table *table = report_table(report, &run_schema);
	for (size_t i = 0; i < facts->rendered_count; i++)
		TABLE_ADD(table, cell_text(view->label), cell_int(facts->rendered[i].frames),
			  cell_real(facts->rendered[i].seconds), cell_real(facts->rendered[i].fps));
}

static struct error *add_rows(const struct query *query, const struct view *view,
			      struct report *report)
{
	if (query->on_page) {
		origin_add(view, report);
		return NULL;
	}
	const struct apitrace_profile *profile = view->profile;
	const struct apitrace_facts *facts = &profile->facts;
	CALL_TOTALS(totals, view);
	struct cell frames = cell_if(!has_only_runs(profile), cell_int(view_whole_frames(view)));
	struct cell calls =
		cell_if(!has_only_runs(profile) && (facts->rows || !facts->metric_table),
			cell_int(totals.all.count));
	struct cell cpu = clock_sum(view, &totals, CPU), gpu = clock_sum(view, &totals, GPU);
	int64_t implausible = count_implausible(view);
	int64_t tail = view->end_frame > facts->frames ? facts->tail_rows : 0;

	report_line(report, "Profile info for p%d=%s:", view->side + 1, view->label);
	add_fact(report, "Number of frames", frames, UNIT_COUNT);
	add_fact(report, "Total number of calls", calls, UNIT_COUNT);
	if (tail)
		add_fact(report, "Calls in a last, partial frame", cell_int(tail), UNIT_COUNT);
	add_fact(report, "CPU time", cpu, UNIT_NS);
	add_fact(report, "GPU time", gpu, UNIT_NS);
	if (implausible)
		report_line(report, "  Implausible GPU times: %" PRId64 ", %s", implausible,
			    profile->keeps_implausible
				    ? "included"
				    : "left out (implausible=keep includes them)");
	if (!facts->complete)
		report_line(report, "  Complete: no");
	struct cell trailer[ARRAY_SIZE(trailer_keys)];
	for (size_t i = 0; i < ARRAY_SIZE(trailer_keys); i++) {
		trailer[i] = cell_text(
			text_or(apitrace_trailer_value(facts, trailer_keys[i].key), NULL));
		if (trailer[i].kind == CELL_TEXT)
			add_fact(report, trailer_keys[i].title, trailer[i], UNIT_TEXT);
	}
	TABLE_ADD(report_table(report, &profile_schema), cell_text(view->label),
		  cell_text(part_types[PART_CALLS].name), cell_bool(facts->complete), frames, calls,
		  cpu, gpu, cell_int(implausible), cell_int(tail), cell_int(facts->skipped_lines),
		  cell_real(facts->rendered_count == 1 ? facts->rendered->fps : NAN), trailer[0],
		  trailer[1], trailer[2]);
	add_runs(view, report);
	return NULL;
}

static void add_costliest(const struct view *view, struct report *report)
{
	CALL_TOTALS(totals, view);
	for (enum clock clock = CPU; clock < CLOCKS; clock++) {
		int64_t total_ns = totals.all.clocks[clock].total_ns;
		if (total_ns <= 0)
			continue;
		uint32_t top = 0;
		for (uint32_t id = 0; id < totals.count; id++) {
			if (totals.calls[id].clocks[clock].total_ns >
			    totals.calls[top].clocks[clock].total_ns)
				top = id;
		}
		report_line(report, "  %s time in calls %s, %s of it in %s", clock_titles[clock],
			    TIME_TEXT(total_ns),
			    PERCENT_TEXT(100 * (double)totals.calls[top].clocks[clock].total_ns /
					 (double)total_ns),
			    names_text(totals.names, top));
	}
}

static void greet(const struct query *query, const struct view *view, struct report *report,
		  struct strlist *next)
{
	const struct apitrace_facts *facts = &view->profile->facts;
	if (has_only_runs(view->profile)) {
		report_line(report, "  %zu benchmark run%s, with no times for calls or frames",
			    facts->rendered_count, facts->rendered_count == 1 ? "" : "s");
	} else {
		report_line(report, "  %" PRIu64 " frames, %" PRIu64 " calls listed", facts->frames,
			    facts->rows);
		greet_frame_times(view, report);
		add_costliest(view, report);
	}
	strlist_add(next, view->end_frame ? "frame-stats" : "show-prof");
	if (view->profile->has_cpu || view->profile->has_gpu)
		strlist_add(next, query->captures[1] ? "compare-profiles s=total n=10"
						     : "show-calls s=total n=10");
	if (view->end_frame)
		strlist_add(next, "plot");
}

static void list_names(const struct view *view, struct strlist *names)
{
	for (uint32_t id = 0; id < view->profile->names.count; id++)
		strlist_add(names, names_text(&view->profile->names, id));
}

const struct part_console calls_console = {
	.title = "An apitrace replay",
	.to[SHOW_PROF] = &(const struct contribution){ .rows = add_rows,
						       .options = OPTIONS(&option_implausible) },
	.to[EXPLAIN] = &calls_explain,
	.to[EXPORT] = &calls_export,
	.to[REPORT] = &calls_page,
	.greet = greet,
	.list_names = list_names,
	.check_pair = check_same_trace,
	.narrow = narrow_to_frames,
	.tolerated =
		OPTIONS(&option_p1, &option_p2, &option_limit, &option_sort, &option_call_filter,
			&option_gpu_floor, &option_cpu_floor, &option_frames),
};
