#include "console/pipeline/commands.h"

static const struct table_column record_columns[] = {
	{ "record", "record" },
	{ "key", "key" },
	{ "field", "field" },
	{ "count", "count", UNIT_COUNT },
	{ "min", "min", UNIT_COUNT },
	{ "p50", "p50", UNIT_COUNT },
	{ "p95", "p95", UNIT_COUNT },
	{ "max", "max", UNIT_COUNT },
	{ "sum", "sum", UNIT_COUNT },
	VIEW_COLUMN,
	{ 0 },
};
static const struct table_schema record_schema = { "records", record_columns };

static const struct table_column kind_columns[] = {
	{ "record", "record" },
	{ "count", "in the whole file", UNIT_COUNT },
	VIEW_COLUMN,
	{ 0 },
};
static const struct table_schema kind_schema = { "record_counts", kind_columns };

static struct cell cell_raw(const struct raw_series *raw, int64_t value)
{
	return raw->fractional ? cell_real((double)value / MILLION) : cell_int(value);
}

static struct error *add_records(const struct query *query, const struct view *view,
				 struct report *report)
{
	struct selection selection = query_selection(query);
	const struct pipeline *pipeline = view->pipeline;

	struct table *table = report_table(report, &record_schema);
	for (size_t i = 0; i < pipeline->raw_count; i++) {
		const struct raw_series *raw = &pipeline->raw[i];
		if (!(query_wants(query, raw->record) || query_wants(query, raw->key)))
			continue;
		struct figures all = series_figures(raw->series, view->window);
		if (all.count)
			TABLE_ADD(table, cell_text(raw->record), cell_text(raw->key),
				  cell_text(raw->field), cell_int(all.count),
				  cell_raw(raw, all.min), cell_raw(raw, all.p50),
				  cell_raw(raw, all.p95), cell_raw(raw, all.max),
				  cell_if(all.sum < SUM_LIMIT, cell_raw(raw, all.sum)),
				  VIEW_CELL(view));
	}
	table_sort(table, 0, "record key field");
	if (pipeline->raw_count)
		selection_cut(selection, table, 0, "series", report);
	table_tidy(table);

	table = report_table(report, &kind_schema);
	for (size_t i = 0; i < pipeline->record_kind_count; i++) {
		const struct record_count *kind = &pipeline->record_counts[i];
		if (query_wants(query, kind->record))
			TABLE_ADD(table, cell_text(kind->record), cell_int(kind->count),
				  VIEW_CELL(view));
	}
	if (!pipeline->raw_count)
		selection_cut(selection, table, 0, "records", report);
	table_tidy(table);
	if (pipeline->origin == ORIGIN_LOG)
		report_note(report, "These are the values as logged, some of which mislead; the "
				    "other commands correct them.");
	return NULL;
}

const struct command pipeline_records_command = {
	.name = "show-records",
	.summary = "a log's series exactly as the tracers wrote them",
	.help = "The filter is on the record's name and on the key. For the plugin's own files it\n"
		"counts the records of each kind.",
	.options = OPTIONS(LISTING_OPTIONS),
	.needs = PART_BIT(PART_PIPELINE),
	.run_each = add_records,
	.shows = has_records,
};
