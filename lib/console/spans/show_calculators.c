/* MediaPipe's reporter, column for column, and the histograms of its profiler. */
#include "console/spans/commands.h"

#include "base/clock.h"
#include "model/calculators.h"

#include <fnmatch.h>

static const struct command_option option_columns = {
	.name = "columns",
	.type = OPTION_TEXT,
	.argument = "GLOB,...",
	.help = "the columns to show, such as time_*,fps (default: all)",
};

/* The headings are the reporter's. */
static const struct table_column columns[] = {
	LABEL_COLUMN,
	{ "calculator", "calculator" },
	{ "counter", "counter", UNIT_COUNT },
	{ "completed", "completed", UNIT_COUNT },
	{ "dropped", "dropped", UNIT_COUNT },
	{ "fps", "fps", UNIT_NUMBER },
	{ "frequency_hz", "frequency", UNIT_NUMBER },
	{ "processing_rate_hz", "processing_rate", UNIT_NUMBER },
	{ "thread_count", "thread_count", UNIT_COUNT },
	{ "time_mean_ns", "time_mean", UNIT_NS, .use = USE_HIGH },
	{ "time_stddev_ns", "time_stddev", UNIT_NS },
	{ "time_total_ns", "time_total", UNIT_NS },
	{ "time_pct", "time_percent", UNIT_PERCENT },
	{ "input_latency_mean_ns", "input_latency_mean", UNIT_NS },
	{ "input_latency_stddev_ns", "input_latency_stddev", UNIT_NS },
	{ "input_latency_total_ns", "input_latency_total", UNIT_NS },
	{ 0 },
};
static const struct table_schema schema = { "calculators", columns };
enum {
	FIRST_CHOSEN_COLUMN = 2
};

/* Welford's running mean and sum of squares. */
struct moments {
	double total, mean, squares;
};

struct calculator_tally {
	const char *name; /* NULL if it has no records */
	int64_t started, completed, threads;
	struct moments time, latency;
};

static void moments_add(struct moments *moments, int64_t count, int64_t ns)
{
	double value = (double)ns, before = value - moments->mean;
	moments->total += value;
	moments->mean += before / (double)count;
	moments->squares += before * (value - moments->mean);
}

static void add_call(struct calculator_tally *tally, const struct calculator_call *call,
		     struct names *threads)
{
	const uint32_t key[] = { call->name, (uint32_t)call->thread };
	size_t known = threads->count;
	names_intern(threads, (const char *)key, sizeof(key));
	tally->threads += threads->count > known;
	tally->started += call->has_start;
	if (!call->completed)
		return;
	tally->completed++;
	moments_add(&tally->time, tally->completed, call->duration_ns);
	moments_add(&tally->latency, tally->completed, call->input_latency_ns);
}

static struct cell cell_ratio(bool measured, double above, double below)
{
	return measured && below > 0 ? cell_real(above / below) : cell_none();
}

static struct cell cell_deviation(const struct moments *moments, int64_t count)
{
	return count > 1 ? cell_real(sqrt(moments->squares / (double)(count - 1))) : cell_none();
}

static void add_row(struct table *table, const struct view *view,
		    const struct calculator_tally *tally, double all_ns)
{
	const struct calculators *all = view->spans->calculators;
	const struct moments *time = &tally->time, *latency = &tally->latency;
	int64_t count = tally->completed;
	double graph_ns =
		(double)window_overlap(view->window, all->first_start_ns, all->last_finish_ns);
	TABLE_ADD(table, cell_text(view->label), cell_text(tally->name), cell_int(tally->started),
		  cell_int(count), cell_int(tally->started - count),
		  cell_ratio(count, NS_PER_S, time->mean + latency->mean),
		  cell_ratio(count, (double)count * NS_PER_S, graph_ns),
		  cell_ratio(count, NS_PER_S, time->mean), cell_int(tally->threads),
		  cell_if(count, cell_real(time->mean)), cell_deviation(time, count),
		  cell_if(count, cell_real(time->total)),
		  cell_ratio(count, 100 * time->total, all_ns),
		  cell_if(count, cell_real(latency->mean)), cell_deviation(latency, count),
		  cell_if(count, cell_real(latency->total)));
}

static void add_rows(const struct query *query, const struct view *view, struct table *table)
{
	const struct span_trace *trace = view->spans;
	AUTO_FREE struct calculator_tally *tallies =
		xcalloc(trace->names.count + 1, sizeof(*tallies));
	CLEANUP(names_deinit) struct names threads = { 0 };
	double all_ns = 0;
	for (size_t i = 0; i < trace->calculators->call_count; i++) {
		const struct calculator_call *call = &trace->calculators->calls[i];
		if (!window_has(view->window, call->time_ns))
			continue;
		tallies[call->name].name = names_text(&trace->names, call->name);
		add_call(&tallies[call->name], call, &threads);
		all_ns += call->completed ? (double)call->duration_ns : 0;
	}
	for (size_t i = 0; i < trace->names.count; i++) {
		if (tallies[i].name && query_wants(query, tallies[i].name))
			add_row(table, view, &tallies[i], all_ns);
	}
}

static struct error *choose_columns(const char *list, struct table *table)
{
	STRLIST(globs);
	strlist_split(&globs, list, ", ");
	for (size_t i = FIRST_CHOSEN_COLUMN; i < table->column_count; i++)
		table->columns[i].audience = FOR_NOBODY;
	for (size_t glob = 0; glob < globs.count; glob++) {
		bool found = false;
		for (size_t i = 0; i < table->column_count; i++) {
			if (fnmatch(globs.items[glob], columns[i].heading, 0) &&
			    fnmatch(globs.items[glob], columns[i].key, 0))
				continue;
			found = true;
			if (i >= FIRST_CHOSEN_COLUMN)
				table->columns[i].audience = FOR_ALL;
		}
		if (!found)
			return error_new(
				"no column matches \"%s\"; without columns=, all are shown",
				globs.items[glob]);
	}
	return NULL;
}

static const struct table_column histogram_columns[] = {
	LABEL_COLUMN,
	{ "calculator", "calculator" },
	{ "histogram", "histogram", .in_words = true },
	{ "low_ns", "from", UNIT_NS },
	{ "high_ns", "below", UNIT_NS },
	{ "count", "count", UNIT_COUNT },
	{ 0 },
};
static const struct table_schema histogram_schema = { "histograms", histogram_columns };

static const struct table_column sum_columns[] = {
	LABEL_COLUMN,
	{ "calculator", "calculator" },
	{ "measure", "measure", .in_words = true },
	{ "count", "count", UNIT_COUNT },
	{ "total_ns", "total", UNIT_NS },
	{ "mean_ns", "mean", UNIT_NS, .use = USE_HIGH },
	{ 0 },
};
static const struct table_schema sum_schema = { "calculator_times", sum_columns };

struct profile_tables {
	struct table *sums, *buckets;
};

static void add_sum(struct table *table, const struct view *view, uint32_t calculator,
		    const char *measure, int64_t count, int64_t total_ns)
{
	TABLE_ADD(table, cell_text(view->label),
		  cell_text(names_text(&view->spans->names, calculator)), cell_text(measure),
		  cell_int(count), cell_int(total_ns),
		  cell_ratio(true, (double)total_ns, (double)count));
}

static void add_histogram(struct profile_tables tables, const struct view *view,
			  const struct calculator_histogram *histogram)
{
	const char *measure = names_text(&view->spans->names, histogram->measure);
	int64_t count = 0;
	for (size_t i = 0; i < histogram->count; i++) {
		int64_t low_ns = (int64_t)i * histogram->interval_ns;
		count += histogram->counts[i];
		if (histogram->counts[i])
			TABLE_ADD(tables.buckets, cell_text(view->label),
				  cell_text(names_text(&view->spans->names, histogram->calculator)),
				  cell_text(measure), cell_int(low_ns),
				  i + 1 < histogram->count
					  ? cell_int(low_ns + histogram->interval_ns)
					  : cell_omitted(),
				  cell_int(histogram->counts[i]));
	}
	add_sum(tables.sums, view, histogram->calculator, measure, count, histogram->total_ns);
}

static void add_profiles(const struct query *query, const struct view *view,
			 struct profile_tables tables)
{
	const struct calculators *all = view->spans->calculators;
	for (size_t i = 0; i < all->setup_count; i++) {
		const struct calculator_setup *setup = &all->setups[i];
		bool matches =
			query_wants(query, names_text(&view->spans->names, setup->calculator));
		if (matches && setup->open_ns >= 0)
			add_sum(tables.sums, view, setup->calculator, "open_runtime", 1,
				setup->open_ns);
		if (matches && setup->close_ns >= 0)
			add_sum(tables.sums, view, setup->calculator, "close_runtime", 1,
				setup->close_ns);
		for (size_t j = 0; matches && j < all->histogram_count; j++) {
			if (all->histograms[j].calculator == setup->calculator)
				add_histogram(tables, view, &all->histograms[j]);
		}
	}
}

static struct error *run(const struct query *query, struct report *report)
{
	bool profiled = false;
	FOR_EACH_VIEW(view, &query->views) {
		const struct calculators *calculators = view->spans->calculators;
		if (!calculators)
			return error_new("%s is not a MediaPipe trace; try show-spans",
					 view->label);
		profiled |= calculators->setup_count != 0;
	}
	struct table *table = report_sided_table(report, &schema, query->views.count);
	TRY(choose_columns(query_text(query, &option_columns, "*"), table));
	FOR_EACH_VIEW(view, &query->views) {
		size_t first = table->row_count;
		add_rows(query, view, table);
		table_sort(table, first, "calculator");
		selection_cut(query_selection(query), table, first, "calculators", report);
	}
	table_hide_if_empty(table);
	report_note(report, "MediaPipe records no start for a source and no finish for a sink: "
			    "their times are not measured, and a sink's calls count as dropped.");
	if (!profiled)
		return NULL;
	struct profile_tables tables;
	tables.sums = report_sided_table(report, &sum_schema, query->views.count);
	tables.buckets = report_sided_table(report, &histogram_schema, query->views.count);
	table_set_title(tables.sums, "From the profiler, over the whole run");
	table_set_title(tables.buckets, "Its histograms, without empty buckets");
	FOR_EACH_VIEW(view, &query->views)
		add_profiles(query, view, tables);
	return NULL;
}

static bool applies(const struct view *view)
{
	return view->spans->calculators;
}

const struct command show_calculators_command = {
	.name = "show-calculators",
	.summary = "the columns of MediaPipe's reporter, and its histograms",
	.options = OPTIONS(&option_filter, &option_columns, &option_limit),
	.needs = PART_BIT(PART_SPANS),
	.run = run,
	.question = ASKS_COSTS,
	.shows = applies,
};
