/* The sections of a page that are about calls. */
#include "console/gl/commands.h"

#define RENDERER_KEY "OpenGL renderer string"

static void add_runs_finding(const struct view *view, struct report *report)
{
	const struct apitrace_facts *facts = &view->profile->facts;
	double low = INFINITY, high = -INFINITY;
	for (size_t i = 0; i < facts->rendered_count; i++) {
		low = fmin(low, facts->rendered[i].fps);
		high = fmax(high, facts->rendered[i].fps);
	}
	if (facts->rendered_count == 1)
		report_finding(report, "%s: one benchmark run, at %.1f fps.", view->label, low);
	else
		report_finding(report, "%s: %zu benchmark runs, from %.1f to %.1f fps.",
			       view->label, facts->rendered_count, low, high);
}

static void note_implausible(const struct view *view, struct report *report)
{
	const struct apitrace_profile *profile = view->profile;
	if (profile->implausible_count)
		report_note(report, "The implausible GPU durations of %s are %s every figure here.",
			    view->label, profile->keeps_implausible ? "counted in" : "left out of");
}

/* The FPS of every Rendered line. */
static void plot_runs(const struct views *views, struct report *report)
{
	struct plot *plot = report_plot(report, "Every run",
					(struct plot_axis){ "frames a second", UNIT_NUMBER, true },
					(struct plot_axis){ 0 });
	FOR_EACH_VIEW(view, views) {
		const struct apitrace_facts *facts = &view->profile->facts;
		struct plot_series *series = plot_add_series(plot, NULL, MARK_DOT, COLOR_AUTO);
		double row = plot_category(plot, view->label);
		for (size_t i = 0; i < facts->rendered_count; i++)
			plot_add_point(series, facts->rendered[i].fps, row);
	}
}

static void add_calls(const struct query *query, const struct view *view, struct report *lead,
		      struct report *section)
{
	AUTO(report) *calls = report_create();
	struct call_order key = query_sort(query, view, TOTAL);
	show_calls_add(view, NULL, key, 0, calls);
	struct table *table = report_shown_table(calls, "calls");
	for (size_t i = 0; i < table->column_count; i++) {
		if (table->columns[i].unit == UNIT_CHROMEOS_NS)
			table->columns[i].unit = UNIT_NS;
	}
	const char *total = key.clock == CPU ? "cpu_total_ns" : "gpu_total_ns";
	struct cell share =
		table_cell(table, 0, key.clock == CPU ? "cpu_share_pct" : "gpu_share_pct");
	if (!query_covers_both(query) && cell_is_number(share)) {
		report_finding(lead, "%s takes %.1f%% of the %s time in calls: %s.",
			       table_cell(table, 0, "name").text, cell_number(share),
			       clock_titles[key.clock],
			       TIME_TEXT(cell_number(table_cell(table, 0, total))));
		report_bars(section, table,
			    (struct bar_options){ key.clock == CPU ? "CPU time" : "GPU time",
						  "name", total, PAGE_BARS, COLOR_BLUE });
	}
	report_take(section, calls, ITEMS_ALL);
}

static struct error *add_sections(const struct query *query, struct page *page)
{
	/* The findings go before the table of the frames. */
	AUTO(report) *figures = report_create();
	report_take(figures, page->lead, ITEM_BIT(ITEM_TABLE));
	AUTO(report) *runs = report_create();
	AUTO(report) *calls = report_create();
	AUTO(report) *programs = report_create();
	FOR_EACH_VIEW(view, &query->views) {
		const struct apitrace_profile *profile = view->profile;
		const char *renderer = apitrace_trailer_value(&profile->facts, RENDERER_KEY);
		if (!text_is_empty(renderer))
			page->details[view->side] = xasprintf("on %s", renderer);
		if (has_only_runs(profile))
			add_runs_finding(view, page->lead);
		if (has_only_runs(profile) && !runs->count)
			plot_runs(&query->views, runs);
		if (view->end_row > view->first_row) {
			add_calls(query, view, page->lead, calls);
			show_programs_add(view, profile->has_gpu ? GPU : CPU, 0, programs);
		}
	}
	if (!page->lead->count)
		report_finding(page->lead, "No times were measured; replay with --pcpu or --pgpu.");
	report_take(page->lead, figures, ITEMS_ALL);
	FOR_EACH_VIEW(view, &query->views)
		note_implausible(view, page->lead);
	page_add_section(page, "Runs", runs);
	page_add_section(page, "Calls", calls);
	page_add_section(page, "Programs", programs);
	return NULL;
}

const struct contribution calls_page = {
	.sections = add_sections,
	.options = OPTIONS(&option_clock, &option_implausible),
	.help = "A profile's calls and programs, and the device and command.",
};

static const struct table_column origin_columns[] = {
	{ "MACHINE_NAME", "Machine" },
	{ "EXEC_ENV", "Environment" },
	{ RENDERER_KEY, "Renderer" },
	{ "OpenGL version string", "Driver" },
	{ "TRACE_ID", "Trace" },
	{ "CMD", "Command" },
	{ NULL, "Replay" },
	{ NULL, "Listed" },
	{ 0 },
};

static const struct table_schema origin_schema = { NULL, origin_columns, FOR_PEOPLE,
						   LAYOUT_RECORD };

void origin_add(const struct view *view, struct report *report)
{
	const struct apitrace_facts *facts = &view->profile->facts;
	struct cell cells[ARRAY_SIZE(origin_columns)];
	size_t count = 0;
	for (; origin_columns[count].key; count++) {
		const char *value = apitrace_trailer_value(facts, origin_columns[count].key);
		cells[count] = text_is_empty(value) ? cell_omitted() : cell_text(value);
	}
	AUTO_FREE char *listed = xasprintf("%" PRIu64 " frames, %" PRIu64 " calls%s", facts->frames,
					   facts->rows, facts->complete ? "" : "; incomplete");
	cells[count++] =
		facts->rendered_count == 1 ? cell_text(facts->rendered->line) : cell_omitted();
	cells[count++] = has_only_runs(view->profile) ? cell_omitted() : cell_text(listed);

	struct table *table = report_table(report, &origin_schema);
	table_set_title(table, "%s", view->label);
	table_add_row(table, cells, count);
	if (!facts->key_count)
		report_note(report, "This file does not record its device or command; those that "
				    "profile and harvest write do.");
}
