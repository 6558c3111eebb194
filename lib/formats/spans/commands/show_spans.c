#include "formats/spans/commands/commands.h"

enum sort_key {
	BY_TOTAL,
	BY_SELF,
	BY_COUNT,
	BY_MAX
};

static const struct command_option option_order = {
	.name = "s",
	.type = OPTION_CHOICE,
	.help = "what to sort by (default total)",
	.choices = CHOICES("total", "self", "count", "max"),
};

static const struct table_column columns[] = {
	{ "label", "trace" },
	{ "name", "span" },
	{ "count", "count", UNIT_COUNT },
	{ "total_ns", "total", UNIT_NS },
	{ "self_ns", "self", UNIT_NS },
	{ "mean_ns", "mean", UNIT_NS },
	{ "min_ns", "min", UNIT_NS, FOR_PROGRAMS },
	{ "p50_ns", "p50", UNIT_NS },
	{ "p95_ns", "p95", UNIT_NS },
	{ "p99_ns", "p99", UNIT_NS },
	{ "max_ns", "max", UNIT_NS },
	{ 0 },
};
enum {
	COLUMN_SELF = 4
};

/* One name, in each trace that has it. */
struct row {
	const char *name;
	struct span_total totals[2];
	int64_t key;
};

struct rows {
	struct names names;
	struct row *items;
	size_t count;
};

static void rows_deinit(struct rows *rows)
{
	names_deinit(&rows->names);
	free(rows->items);
}

static struct error *collect(const struct query *query, const struct span_view *view, size_t side,
			     bool async, struct rows *rows)
{
	AUTO_FREE bool *wanted = NULL;
	TRY(query_tracks(query, view->trace, &wanted));
	AUTO_FREE struct span_total *totals = span_totals(view, async, wanted);
	enum sort_key sort = query_integer(query, &option_order, BY_TOTAL);
	for (uint32_t id = 0; id < view->trace->names.count; id++) {
		const struct span_total *total = &totals[id];
		const char *name = names_text(&view->trace->names, id);
		bool matches = false;
		if (total->times.count)
			TRY(query_matches(query, &option_span_filter, name, &matches));
		if (!matches)
			continue;
		uint32_t index = names_intern(&rows->names, name, strlen(name));
		struct row *row = index < rows->count ? &rows->items[index]
						      : ARRAY_PUSH(rows->items, rows->count);
		const int64_t keys[] = { total->times.total_ns, total->self_ns, total->times.count,
					 total->times.max_ns };
		row->name = name;
		row->totals[side] = *total;
		row->key = MAX(row->key, keys[sort]);
	}
	return NULL;
}

static int by_key(const void *a, const void *b)
{
	const struct row *left = a, *right = b;
	if (left->key != right->key)
		return left->key < right->key ? 1 : -1;
	return strcmp(left->name, right->name);
}

static void add_row(struct table *table, const char *label, const char *name,
		    const struct span_total *total)
{
	const struct spread *times = &total->times;
	if (times->count)
		TABLE_ADD(table, cell_text(label), cell_text(name), cell_int(times->count),
			  cell_int(times->total_ns), cell_int(total->self_ns),
			  cell_int(spread_mean(times)), cell_int(times->min_ns),
			  cell_int(times->p50_ns), cell_int(times->p95_ns), cell_int(times->p99_ns),
			  cell_int(times->max_ns));
}

static struct error *add_table(const struct query *query, const struct span_sides *sides,
			       bool async, struct report *report)
{
	CLEANUP(rows_deinit) struct rows rows = { 0 };
	for (size_t side = 0; side < sides->count; side++)
		TRY(collect(query, &sides->views[side], side, async, &rows));
	if (rows.count)
		qsort(rows.items, rows.count, sizeof(*rows.items), by_key);
	else if (async)
		return NULL;
	const struct table_schema schema = { async ? "async_spans" : "spans", columns };
	struct table *table = report_sided_table(report, &schema, sides);
	if (async) {
		table_set_title(table, "Async spans, which are lifetimes and may overlap");
		table->columns[COLUMN_SELF].audience = FOR_NOBODY;
	}
	size_t shown = limit_rows(rows.count, query_integer(query, &option_limit, 0));
	for (size_t i = 0; i < shown; i++) {
		for (size_t side = 0; side < sides->count; side++)
			add_row(table, sides->views[side].label, rows.items[i].name,
				&rows.items[i].totals[side]);
	}
	if (shown < rows.count)
		report_note(report, "%zu of %zu names are shown.", shown, rows.count);
	return NULL;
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
	struct span_sides sides;
	TRY(query_span_sides(query, &sides));
	TRY(add_table(query, &sides, false, report));
	TRY(add_table(query, &sides, true, report));
	add_notes(sides.views->trace, report);
	return NULL;
}

const struct command show_spans_command = {
	.name = "show-spans",
	.summary = "total and self time by name, with percentiles",
	.help = "Self time is a span's duration without the spans directly inside it. A total\n"
		"adds whole durations, so a span inside one of its own name counts twice.",
	.options = OPTIONS(&option_span_filter, &option_thread, &option_order, &option_limit,
			   &option_p1, &option_p2),
	.captures = 1,
	.run = run,
};
