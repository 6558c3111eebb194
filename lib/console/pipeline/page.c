/* The sections of a page that are about a pipeline. Of two, they show the second. */
#include "console/pipeline/charts.h"
#include "console/pipeline/commands.h"

static const struct section {
	const char *heading;
	enum chart_group charts;
	const struct command *makers[2];
} sections[] = {
	{ "Elements", CHARTS_ELEMENTS, { &pipeline_elements_command } },
	{ "Latency", CHARTS_LATENCY, { &pipeline_latency_command } },
	{ "Queues", CHARTS_QUEUES, { &pipeline_queues_command } },
	{ "Pads", CHARTS_PADS, { &pipeline_pads_command } },
	{ "Threads and CPUs",
	  CHARTS_MACHINE,
	  { &pipeline_threads_command, &pipeline_cpus_command } },
	{ "Detections", CHARTS_DETECTIONS, { &pipeline_detections_command } },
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

static void add_key_figures(const struct view *view, const struct loads *loads, struct report *page)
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

static bool has_figures(const struct report *report)
{
	for (size_t i = 0; i < report->count; i++) {
		if (report->items[i].table && report->items[i].table->row_count)
			return true;
	}
	return false;
}

/* The notes of a section that has nothing to show go to @absent. */
static struct error *add_section(const struct query *query, const struct view *view,
				 const struct section *section, struct report *page,
				 struct report *absent)
{
	AUTO(report) *draft = report_create();
	for (size_t i = 0; i < ARRAY_SIZE(section->makers) && section->makers[i]; i++)
		TRY(section->makers[i]->run_each(query, view, draft));
	if (!has_figures(draft)) {
		report_take(absent, draft, ITEMS_REMARKS);
		return NULL;
	}
	report_heading(page, "%s", section->heading);
	report_take(page, draft, ITEM_BIT(ITEM_FINDING));
	const struct table *elements = report_shown_table(draft, "elements");
	if (elements)
		report_bars(page, elements,
			    (struct bar_options){ "Share of the time that each is busy", "element",
						  "busy_pct", PAGE_BARS, COLOR_BLUE });
	TRY(pipeline_charts_add(view, section->charts, page));
	report_take(page, draft, ITEMS_ALL);
	return NULL;
}

static struct error *add_sections(const struct query *query, struct page *page)
{
	const struct view *view = query_last_view(query);
	STRBUF(detail);
	if (view->pipeline->program)
		strbuf_addf(&detail, "in %s", view->pipeline->program);
	if (query_covers_both(query))
		strbuf_addf(&detail, "%sand all but the difference is of B",
			    detail.length ? ", " : "");
	page->details[view->side] = TAKE(detail.data);

	LOADS(loads, view);
	bottleneck_add(view, &loads, page->lead);
	add_key_figures(view, &loads, page->lead);
	report_heading(page->body, "Pipeline");
	TRY(pipeline_graph_add(query, view, page->body));
	for (size_t i = 0; i < ARRAY_SIZE(sections); i++)
		TRY(add_section(query, view, &sections[i], page->body, page->absent));
	return NULL;
}

const struct contribution pipeline_page = {
	.sections = add_sections,
	.options = OPTIONS(&option_shape),
	.help = "The bottleneck, the graph, and a table and plots for each tracer; of two\n"
		"pipelines, those of p2.",
};
