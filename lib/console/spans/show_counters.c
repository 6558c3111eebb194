#include "console/spans/commands.h"

static const struct table_column columns[] = {
	LABEL_COLUMN,
	{ "name", "counter" },
	{ "process", "process" },
	{ "count", "samples", UNIT_COUNT },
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

static struct error *add_row(const struct query *query, const struct span_view *view,
			     const struct counter_tally *tally, struct table *table)
{
	bool matches;
	TRY(query_matches(query, &option_filter, tally->name, &matches));
	if (!matches || !tally->count)
		return NULL;
	AUTO_FREE char *process = span_process_label(view->trace, tally->process);
	int64_t held_ns = tally->last_ns - tally->first_ns;
	TABLE_ADD(table, cell_text(view->label), cell_text(tally->name), cell_text(process),
		  cell_int(tally->count), cell_real(tally->min),
		  cell_real(held_ns ? tally->area / (double)held_ns : tally->last),
		  cell_real(tally->max), cell_real(tally->last));
	return NULL;
}

static struct error *add_rows(const struct query *query, const struct span_view *view,
			      struct table *table)
{
	const struct span_trace *trace = view->trace;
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
	struct error *err = NULL;
	for (size_t i = 0; i < trace->counter_count; i++) {
		err = err ? err : add_row(query, view, &tallies[i], table);
		free(tallies[i].name);
	}
	if (trace->process_count > 1)
		table->columns[COLUMN_PROCESS].audience = FOR_ALL;
	return err;
}

static struct error *run(const struct query *query, struct report *report)
{
	struct span_sides sides;
	TRY(query_span_sides(query, &sides));
	struct table *table = report_sided_table(report, &schema, sides.count);
	table->columns[COLUMN_PROCESS].audience = FOR_PROGRAMS;
	for (size_t i = 0; i < sides.count; i++) {
		size_t first = table->row_count;
		TRY(add_rows(query, &sides.views[i], table));
		selection_cut(query_selection(query), table, first, "counters", report);
	}
	table_hide_if_empty(table);
	return NULL;
}

static bool applies(const struct query *query)
{
	const struct span_trace *trace = query->captures[0]->data;
	return trace->sample_count;
}

const struct command show_counters_command = {
	.name = "show-counters",
	.summary = "the least, mean, greatest and last value of each counter",
	.help = "The mean weighs each value by how long it held, from the first sample to the\n"
		"last.",
	.options = OPTIONS(&option_filter, &option_limit, &option_p1, &option_p2),
	.captures = 1,
	.run = run,
	.applies = applies,
};
