/* report: what the other commands find, arranged as one page. */
#include "console/pipeline/charts.h"
#include "console/pipeline/commands.h"

#include "console/page.h"
#include "report/compose.h"

#define BARS 8

static const struct section {
	const char *heading;
	enum chart_group charts;
	pipeline_command *makers[2];
} sections[] = {
	{ "Elements", CHARTS_ELEMENTS, { show_elements_add } },
	{ "Latency", CHARTS_LATENCY, { show_latency_add } },
	{ "Queues", CHARTS_QUEUES, { show_queues_add } },
	{ "Pads", CHARTS_PADS, { show_pads_add } },
	{ "Threads and CPUs", CHARTS_MACHINE, { show_loads_of_threads, show_loads_of_cpus } },
	{ "Detections", CHARTS_DETECTIONS, { show_detections_add } },
};

static const struct table_column key_columns[] = {
	{ NULL, "buffers a second", UNIT_NUMBER },
	{ NULL, "median latency", UNIT_NS },
	{ NULL, "process CPU", UNIT_PERCENT },
	{ NULL, "dropped", UNIT_COUNT },
	{ NULL, "duration", UNIT_NS },
	{ 0 },
};
static const struct table_schema key_schema = { NULL, key_columns, FOR_PEOPLE, LAYOUT_RECORD };

static void add_key_figures(const struct pipeline_view *view, const struct loads *loads,
			    struct report *page)
{
	const char *sink;
	int64_t dropped = 0;
	for (size_t i = 0; i < loads->count; i++)
		dropped = sum_add(dropped, load_unwanted_drops(&loads->items[i]));
	struct table *table = report_table(page, &key_schema);
	TABLE_ADD(table, cell_real(slowest_output(view, loads, &sink)),
		  cell_measured(longest_latency(view).p50_ns),
		  cell_real(gauge_mean(&view->pipeline->process, view->window)),
		  cell_if(dropped || view->pipeline->counts_drops, cell_int(dropped)),
		  cell_if(loads->active_ns, cell_int(loads->active_ns)));
	table_tidy(table);
}

static void add_difference(const struct query *query, const struct pipeline_view views[2],
			   struct report *page, struct report *rest)
{
	AUTO(report) *explanation = report_create();
	AUTO(error) *err = pipeline_explain_add(query, views, explanation);
	if (err) {
		report_warning(page, "The difference cannot be split: %s.", err->message);
		return;
	}
	report_take(page, explanation, ITEM_BIT(ITEM_FINDING));
	page_add_difference(rest, explanation);
}

static bool has_figures(const struct report *report)
{
	for (size_t i = 0; i < report->count; i++) {
		if (report->items[i].table && report->items[i].table->row_count)
			return true;
	}
	return false;
}

/* The notes of a section that has nothing to show go to @absent. */
static struct error *add_section(const struct query *query, const struct pipeline_view *view,
				 const struct section *section, struct report *page,
				 struct report *absent)
{
	AUTO(report) *part = report_create();
	for (size_t i = 0; i < ARRAY_SIZE(section->makers) && section->makers[i]; i++)
		TRY(section->makers[i](query, view, part));
	if (!has_figures(part)) {
		report_take(absent, part, ITEMS_REMARKS);
		return NULL;
	}
	report_heading(page, "%s", section->heading);
	report_take(page, part, ITEM_BIT(ITEM_FINDING));
	const struct table *elements = report_shown_table(part, "elements");
	if (elements)
		report_bars(page, elements,
			    (struct bar_options){ "Share of the time that each is busy", "element",
						  "busy_pct", BARS, COLOR_BLUE });
	TRY(pipeline_charts_add(view, section->charts, page));
	report_take(page, part, ITEMS_ALL);
	return NULL;
}

static void set_title(const struct query *query, const struct pipeline_view *view,
		      struct report *page)
{
	STRBUF(detail);
	if (view->pipeline->program)
		strbuf_addf(&detail, "in %s", view->pipeline->program);
	if (query_covers_both(query))
		strbuf_addf(&detail, "%sand all but the difference is of B",
			    detail.length ? ", " : "");
	char *details[2] = { 0 };
	details[query_covers(query, 1)] = detail.data;
	page_set_title(page, query, "A GStreamer pipeline", details);
}

static struct error *run(const struct query *query, struct report *report)
{
	struct pipeline_view views[2];
	size_t count = 1 + query_covers_both(query);
	for (size_t side = 0; side < count; side++)
		TRY(query_pipeline_view(query, count == 2 ? (int)side : query_side(query),
					&views[side]));
	const struct pipeline_view *view = &views[count - 1];
	AUTO(report) *page = report_create();
	AUTO(report) *difference = report_create();
	AUTO(report) *absent = report_create();
	LOADS(loads, view);

	set_title(query, view, page);
	if (count == 2)
		add_difference(query, views, page, difference);
	bottleneck_add(view, &loads, page);
	add_key_figures(view, &loads, page);
	page_add_warnings(page, query);
	report_take(page, difference, ITEMS_ALL);
	report_heading(page, "Pipeline");
	TRY(pipeline_graph_add(query, view, page));
	for (size_t i = 0; i < ARRAY_SIZE(sections); i++)
		TRY(add_section(query, view, &sections[i], page, absent));
	report_heading(page, "Capture");
	for (size_t side = 0; side < count; side++)
		pipeline_facts_add(&views[side], page);
	report_take(page, absent, ITEMS_ALL);
	return query_save_page(query, page, report);
}

const struct command pipeline_report_command = {
	.name = "report",
	.summary = "write a page that can be attached to a bug",
	.help = "One self-contained file under 2 MB: the bottleneck, the graph, and a table and\n"
		"plots for each tracer. With two captures it opens with their difference, and\n"
		"goes on with p2, unless one is named.",
	.options = OPTIONS(&option_page, &option_shape, &option_p1, &option_p2),
	.captures = 1,
	.run = run,
};
