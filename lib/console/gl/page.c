/* report: what the other commands find, arranged as one page. It measures nothing of its own. */
#include "console/page.h"
#include "base/text.h"
#include "console/gl/charts.h"
#include "console/gl/commands.h"
#include "measures/gl/frame_stats.h"
#include "report/compose.h"

#include <inttypes.h>

#define DEFAULT_HITCHES 10

#define BARS 8
#define RENDERER_KEY "OpenGL renderer string"

struct profile_page {
	const struct query *query;
	const struct sides *sides;
	struct report *report;
	/* The output of other commands, from which the sections take their parts. */
	struct report *stats, *explanation, *calls[2];
};

static void page_deinit(struct profile_page *page)
{
	report_destroy(page->report);
	report_destroy(page->stats);
	report_destroy(page->explanation);
	report_destroy(page->calls[0]);
	report_destroy(page->calls[1]);
}

static void measure(struct profile_page *page)
{
	const struct sides *sides = page->sides;
	page->stats = report_create();
	frame_stats_add(sides, HITCH_FACTOR,
			query_integer(page->query, &option_limit, DEFAULT_HITCHES), page->stats);

	for (size_t i = 0; i < sides->count; i++) {
		const struct call_view *view = &sides->views[i];
		page->calls[i] = report_create();
		if (view->end_row > view->first_row)
			show_calls_add(view, NULL, query_sort(page->query, view, TOTAL), 0,
				       page->calls[i]);
	}

	page->explanation = report_create();
	if (sides->count < 2 || has_only_runs(sides->views[0].profile))
		return;
	AUTO(error) *err = explain_add(page->query, sides->views, page->explanation);
	if (err)
		report_warning(page->explanation, "The difference cannot be split: %s.",
			       err->message);
}

static void add_title(const struct profile_page *page)
{
	char *details[2] = { 0 };
	for (size_t i = 0; i < page->sides->count; i++) {
		const char *renderer =
			apitrace_trailer_value(&page->sides->views[i].profile->facts, RENDERER_KEY);
		if (!text_is_empty(renderer))
			details[page->sides->sides[i]] = xasprintf("on %s", renderer);
	}
	page_set_title(page->report, page->query, "An apitrace replay", details);
	free(details[0]);
	free(details[1]);
}

static const char *total_key(const struct profile_page *page, size_t side)
{
	struct call_order key = query_sort(page->query, &page->sides->views[side], TOTAL);
	return key.clock == CPU ? "cpu_total_ns" : "gpu_total_ns";
}

static void add_costliest(const struct profile_page *page, size_t side)
{
	const struct table *calls = report_shown_table(page->calls[side], "calls");
	if (!calls || !calls->row_count)
		return;
	enum clock clock = query_sort(page->query, &page->sides->views[side], TOTAL).clock;
	struct cell share = table_cell(calls, 0, clock == CPU ? "cpu_share_pct" : "gpu_share_pct");
	bool named = page->sides->count > 1;
	if (cell_is_number(share))
		report_finding(page->report, "%s takes %.1f%% of the %s time in calls: %s%s%s.",
			       table_cell(calls, 0, "name").text, cell_number(share),
			       clock_titles[clock],
			       TIME_TEXT(cell_number(table_cell(calls, 0, total_key(page, side)))),
			       named ? " in " : "", named ? page->sides->views[side].label : "");
}

static void add_runs_finding(const struct call_view *view, struct report *report)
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

static void note_implausible(const struct call_view *view, struct report *report)
{
	const struct apitrace_profile *profile = view->profile;
	if (profile->implausible_count)
		report_note(report, "The implausible GPU durations of %s are %s every figure here.",
			    view->label, profile->keeps_implausible ? "counted in" : "left out of");
}

static void add_lead(const struct profile_page *page)
{
	const struct sides *sides = page->sides;
	struct report *report = page->report;
	report_take(report, page->explanation, ITEM_BIT(ITEM_FINDING));
	bool explained = report->count;
	if (!explained)
		report_take(report, page->stats, ITEM_BIT(ITEM_FINDING));
	for (size_t i = 0; i < sides->count && !explained; i++) {
		add_costliest(page, i);
		if (has_only_runs(sides->views[i].profile))
			add_runs_finding(&sides->views[i], report);
	}
	if (!report->count)
		report_finding(report, "No times were measured; replay with --pcpu or --pgpu.");

	struct table *stats = report_shown_table(page->stats, "frame_stats");
	if (stats && sides->count == 1) {
		stats->schema.layout = LAYOUT_RECORD;
		stats->columns[0].audience = FOR_PROGRAMS;
	}
	report_take_table(report, page->stats, stats);
	if (explained)
		report_note(report, "This is one run against one run, which cannot tell a small "
				    "change from noise.");

	report_take(report, page->explanation, ITEM_BIT(ITEM_WARNING));
	page_add_warnings(report, page->query);
	for (size_t i = 0; i < sides->count; i++)
		note_implausible(&sides->views[i], report);
}

static void add_frames(const struct profile_page *page)
{
	AUTO(report) *part = report_create();
	charts_add_frames(page->sides, part);
	report_take(part, page->stats, ITEM_BIT(ITEM_NOTE));
	page_add_section(page->report, "Frame times", part);

	charts_add_distribution(page->sides, part);
	page_add_section(page->report, "Distribution", part);

	if (has_only_runs(page->sides->views[0].profile) ||
	    has_only_runs(page->sides->views[page->sides->count - 1].profile))
		charts_add_runs(page->sides, part);
	page_add_section(page->report, "Runs", part);
}

static void add_difference(const struct profile_page *page)
{
	static const char *const titles[][2] = {
		{ "by_program", "By shader program" },
		{ "by_frames", "By stretch of frames" },
	};
	for (size_t i = 0; i < ARRAY_SIZE(titles); i++) {
		struct table *table = report_shown_table(page->explanation, titles[i][0]);
		if (table)
			table_set_title(table, "%s", titles[i][1]);
	}
	page_add_difference(page->report, page->explanation);
}

static void add_hitches(const struct profile_page *page)
{
	AUTO(report) *part = report_create();
	if (report_shown_table(page->stats, "hitches"))
		report_take(part, page->stats, ITEMS_ALL);
	page_add_section(page->report, "Hitches", part);
}

static void add_calls(const struct profile_page *page)
{
	const struct sides *sides = page->sides;
	AUTO(report) *calls = report_create();
	AUTO(report) *programs = report_create();
	for (size_t i = 0; i < sides->count; i++) {
		const struct call_view *view = &sides->views[i];
		const struct table *table = report_shown_table(page->calls[i], "calls");
		if (!table)
			continue;
		if (sides->count == 1)
			report_bars(calls, table,
				    (struct bar_options){
					    view->profile->has_cpu ? "CPU time" : "GPU time",
					    "name", total_key(page, i), BARS, COLOR_BLUE });
		report_take(calls, page->calls[i], ITEMS_ALL);
		show_programs_add(view, view->profile->has_gpu ? GPU : CPU, 0, programs);
	}
	page_add_section(page->report, "Calls", calls);

	page_add_section(page->report, "Programs", programs);
}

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

static void add_origin(const struct call_view *view, struct report *report)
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

static struct error *run(const struct query *query, struct report *report)
{
	SIDES(sides);
	TRY(query_sides(query, &sides));
	CLEANUP(page_deinit) struct profile_page page = { query, &sides, report_create() };
	measure(&page);

	add_title(&page);
	add_lead(&page);
	add_frames(&page);
	add_difference(&page);
	add_hitches(&page);
	add_calls(&page);
	report_heading(page.report, "Device and command");
	for (size_t i = 0; i < sides.count; i++)
		add_origin(&sides.views[i], page.report);
	return query_save_page(query, page.report, report);
}

const struct command report_command = {
	.name = "report",
	.summary = "write a page that can be attached to a bug",
	.help = "One self-contained file under 2 MB: the finding, frame times, distributions,\n"
		"calls, programs, and the device and command. Covers both profiles unless one is\n"
		"named. n is the number of hitches and causes listed.",
	.options = OPTIONS(&option_page, &option_p1, &option_p2, &option_limit, &option_clock,
			   &option_implausible),
	.captures = 1,
	.run = run,
};
