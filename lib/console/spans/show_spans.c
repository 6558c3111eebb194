#include "console/spans/commands.h"

static const struct command_option option_order = {
	.name = "s",
	.type = OPTION_CHOICE,
	.help = "the order (default: total)",
	.choices = CHOICES("total", "self", "count", "max", "mean", "p50", "name"),
};

static const struct table_column columns[] = {
	LABEL_COLUMN,
	{ "name", "span" },
	{ "count", "count", UNIT_COUNT },
	{ "total_ns", "total", UNIT_NS, .use = USE_HIGH },
	{ "self_ns", "self", UNIT_NS },
	STATS_COLUMNS,
	{ 0 },
};
enum {
	COLUMN_SELF = 4
};

/* One name, in each trace that has it. */
struct span_row {
	const char *name;
	struct span_total totals[2];
	int64_t key;
};

struct rows {
	struct names names;
	struct span_row *items;
	size_t count;
};

static void rows_deinit(struct rows *rows)
{
	names_deinit(&rows->names);
	free(rows->items);
}

static struct error *collect(const struct query *query, const struct view *view, size_t side,
			     bool async, struct rows *rows)
{
	SPAN_CHOICE(choice);
	TRY(query_span_choice(query, view->spans, &choice));
	AUTO_FREE struct span_total *totals = span_totals(view, async, choice.tracks);
	int64_t sort = query_integer(query, &option_order, 0);
	for (uint32_t id = 0; id < view->spans->names.count; id++) {
		const struct span_total *total = &totals[id];
		const char *name = names_text(&view->spans->names, id);
		if (!total->times.count || !choice.names[id])
			continue;
		uint32_t index = names_intern(&rows->names, name, strlen(name));
		struct span_row *row = index < rows->count ? &rows->items[index]
							   : ARRAY_PUSH(rows->items, rows->count);
		const int64_t keys[] = { total->times.total_ns,
					 total->self_ns,
					 total->times.count,
					 total->times.max_ns,
					 total->times.mean_ns,
					 total->times.p50_ns,
					 0 };
		row->name = name;
		row->totals[side] = *total;
		row->key = MAX(row->key, keys[sort]);
	}
	return NULL;
}

static int by_key(const void *a, const void *b)
{
	const struct span_row *left = a, *right = b;
	if (left->key != right->key)
		return left->key < right->key ? 1 : -1;
	return strcmp(left->name, right->name);
}

static void add_row(struct table *table, const char *label, const char *name,
		    const struct span_total *total)
{
	const struct duration_stats *times = &total->times;
	if (times->count)
		TABLE_ADD(table, cell_text(label), cell_text(name), cell_int(times->count),
			  cell_int(times->total_ns), cell_int(total->self_ns), STATS_CELLS(*times));
}

static struct error *add_table(const struct query *query, bool async, struct report *report)
{
	const struct views *views = &query->views;
	CLEANUP(rows_deinit) struct rows rows = { 0 };
	for (size_t side = 0; side < views->count; side++)
		TRY(collect(query, &views->items[side], side, async, &rows));
	if (rows.count)
		qsort(rows.items, rows.count, sizeof(*rows.items), by_key);
	else if (async)
		return NULL;
	const struct table_schema schema = { async ? "async_spans" : "spans", columns };
	struct table *table = report_sided_table(report, &schema, views->count);
	if (async) {
		table_set_title(table, "Async spans, which are lifetimes and may overlap");
		table->columns[COLUMN_SELF].audience = FOR_NOBODY;
	}
	size_t shown = selection_count(query_selection(query), rows.count,
				       async ? "async spans" : "spans", report);
	for (size_t i = 0; rows.items && i < shown; i++) {
		for (size_t side = 0; side < views->count; side++)
			add_row(table, views->items[side].label, rows.items[i].name,
				&rows.items[i].totals[side]);
	}
	table_hide_if_empty(table);
	return NULL;
}

char *describe_busiest(const struct view *view)
{
	CLEANUP(breakdown_deinit) struct breakdown breakdown = { 0 };
	span_breakdown(view, &breakdown);
	const struct name_total *top = breakdown.names;
	int64_t all_ns = 0;
	for (size_t i = 0; i < breakdown.count; i++) {
		all_ns += breakdown.names[i].total_ns;
		top = breakdown.names[i].total_ns > top->total_ns ? &breakdown.names[i] : top;
	}
	if (!all_ns)
		return NULL;
	return xasprintf("%s has the most self time: %s, which is %s of all", top->name,
			 TIME_TEXT(top->total_ns),
			 PERCENT_TEXT(100.0 * (double)top->total_ns / (double)all_ns));
}

static void add_notes(const struct span_trace *trace, struct report *report)
{
	if (trace->source == SOURCE_MEDIAPIPE)
		report_note(report, "MediaPipe records no start for a source and no finish for a "
				    "sink, so those have no spans.");
	if (trace->track_count && trace->tracks[trace->track_count - 1].is_summary)
		report_note(report,
			    "The spans named \"Total ...\" are clang's own sums of the others.");
}

static struct error *run(const struct query *query, struct report *report)
{
	TRY(add_table(query, false, report));
	TRY(add_table(query, true, report));
	add_notes(query_first_view(query)->spans, report);
	return NULL;
}

const struct command show_spans_command = {
	.name = "show-spans",
	.summary = "total and self time by name, with percentiles",
	.help = "Self time is a span's duration without the spans directly inside it. A total\n"
		"adds whole durations, so a span inside one of its own name counts twice.",
	.options = OPTIONS(&option_filter, &option_thread, &option_order, &option_limit),
	.needs = PART_BIT(PART_SPANS),
	.run = run,
	.question = ASKS_COSTS,
};
