#include "console/spans/commands.h"

static const struct table_column columns[] = {
	LABEL_COLUMN,
	{ "name", "counter" },
	{ "process", "process" },
	{ "count", "samples", UNIT_COUNT, .use = USE_LOW },
	{ "min", "min", UNIT_NUMBER },
	{ "mean", "mean", UNIT_NUMBER },
	{ "max", "max", UNIT_NUMBER },
	{ "last", "last", UNIT_NUMBER },
	{ 0 },
};
static const struct table_schema schema = { "counters", columns };
enum {
	COLUMN_PROCESS = 2
};

struct counter_tally {
	char *name;
	uint32_t process;
	int64_t count, first_ns, last_ns;
	double min, max, last, area;
};

static void add_sample(struct counter_tally *tally, const struct counter_sample *sample)
{
	if (tally->count++) {
		tally->area += tally->last * (double)(sample->time_ns - tally->last_ns);
	} else {
		tally->first_ns = sample->time_ns;
		tally->min = tally->max = sample->value;
	}
	tally->min = fmin(tally->min, sample->value);
	tally->max = fmax(tally->max, sample->value);
	tally->last = sample->value;
	tally->last_ns = sample->time_ns;
}

static int by_name(const void *a, const void *b)
{
	const struct counter_tally *left = a, *right = b;
	int order = strverscmp(left->name, right->name);
	return order ? order : (left->process > right->process) - (left->process < right->process);
}

static void add_row(const struct query *query, const struct view *view,
		    const struct counter_tally *tally, struct table *table)
{
	if (!tally->count || !query_wants(query, tally->name))
		return;
	AUTO_FREE char *process = span_process_label(view->spans, tally->process);
	int64_t held_ns = tally->last_ns - tally->first_ns;
	TABLE_ADD(table, cell_text(view->label), cell_text(tally->name), cell_text(process),
		  cell_int(tally->count), cell_real(tally->min),
		  cell_real(held_ns ? tally->area / (double)held_ns : tally->last),
		  cell_real(tally->max), cell_real(tally->last));
}

static void add_rows(const struct query *query, const struct view *view, struct table *table)
{
	const struct span_trace *trace = view->spans;
	const struct counter_sample *samples = trace->samples.data;
	AUTO_FREE struct counter_tally *tallies =
		xcalloc(trace->counter_count + 1, sizeof(*tallies));
	for (size_t i = 0; i < trace->counter_count; i++)
		tallies[i] = (struct counter_tally){ counter_label(&trace->counters[i]),
						     trace->counters[i].process };
	for (size_t i = 0; i < trace->sample_count; i++) {
		if (window_has(view->window, samples[i].time_ns))
			add_sample(&tallies[samples[i].counter], &samples[i]);
	}
	qsort(tallies, trace->counter_count, sizeof(*tallies), by_name);
	for (size_t i = 0; i < trace->counter_count; i++) {
		add_row(query, view, &tallies[i], table);
		free(tallies[i].name);
	}
	if (trace->process_count > 1)
		table->columns[COLUMN_PROCESS].audience = FOR_ALL;
}

static struct error *run(const struct query *query, struct report *report)
{
	struct table *table = report_sided_table(report, &schema, query->views.count);
	table->columns[COLUMN_PROCESS].audience = FOR_PROGRAMS;
	FOR_EACH_VIEW(view, &query->views) {
		size_t first = table->row_count;
		add_rows(query, view, table);
		selection_cut(query_selection(query), table, first, "counters", report);
	}
	table_hide_if_empty(table);
	return NULL;
}

static bool applies(const struct view *view)
{
	return view->spans->sample_count;
}

const struct command show_counters_command = {
	.name = "show-counters",
	.summary = "the least, mean, greatest and last value of each counter",
	.help = "The mean weighs each value by how long it held, from the first sample to the\n"
		"last.",
	.options = OPTIONS(&option_filter, &option_limit),
	.needs = PART_BIT(PART_COUNTERS),
	.run = run,
	.shows = applies,
};

static struct error *add_section(const struct query *query, struct page *page)
{
	bool any = applies(query_first_view(query)) || applies(query_last_view(query));
	return any ? page_add_command(page, "Counters", &show_counters_command, query) : NULL;
}

const struct part_console counters_console = {
	.title = "Counters",
	.to[EXPORT] = &counters_export,
	.to[REPORT] = &(const struct contribution){ .sections = add_section },
};
