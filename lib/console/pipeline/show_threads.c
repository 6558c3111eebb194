/* show-threads and show-cpus. */
#include "console/pipeline/commands.h"

static const struct table_column thread_columns[] = {
	{ "thread", "thread", .also = "name" },
	{ "tid", "pid", UNIT_COUNT },
	{ "worker_of", "worker of" },
	{ "samples", "samples", UNIT_COUNT },
	{ "mean_pct", "mean load", UNIT_PERCENT },
	{ "max_pct", "max load", UNIT_PERCENT },
	{ "cpu_ns", "CPU time", UNIT_NS, .also = "cpu_total_ns" },
	VIEW_COLUMN,
	{ 0 },
};
static const struct table_schema thread_schema = { "threads", thread_columns };

static const struct table_column process_columns[] = {
	{ "cpu_ns", .unit = UNIT_NS, .also = "cpu_total_ns" },
	{ "mean_pct", .unit = UNIT_PERCENT },
	{ "max_resident_bytes", .unit = UNIT_BYTES },
	VIEW_COLUMN,
	{ 0 },
};
static const struct table_schema process_schema = { "process", process_columns, FOR_PROGRAMS };

static const struct table_column cpu_columns[] = {
	{ "cpu", "cpu", UNIT_COUNT, .use = USE_ESSENTIAL },
	{ "samples", "samples", UNIT_COUNT },
	{ "mean_pct", "mean load", UNIT_PERCENT, .also = "busy_pct" },
	{ "max_pct", "max load", UNIT_PERCENT },
	VIEW_COLUMN,
	{ 0 },
};
static const struct table_schema cpu_schema = { "cpus", cpu_columns };

#define LOAD_CELLS(gauge, load, window)                                                            \
	cell_int((load).count), cell_real(gauge_mean(gauge, window)),                              \
		cell_if((load).count, cell_real((double)(load).max / MILLION))

static void add_process(const struct view *view, struct report *report)
{
	const struct gauge *process = &view->pipeline->process;
	struct figures used = series_sums(&process->used, view->window);
	struct figures resident = series_sums(&view->pipeline->resident_bytes, view->window);
	if (!used.count)
		return;
	double mean_pct = gauge_mean(process, view->window);
	TABLE_ADD(report_table(report, &process_schema), cell_int(used.sum), cell_real(mean_pct),
		  CELL_SAMPLED(resident, max), VIEW_CELL(view));
	report_note(report, "The process used %s of CPU time, %.1f%% of one CPU%s%s.",
		    TIME_TEXT(used.sum), mean_pct, resident.count ? ", and at most " : "",
		    resident.count ? text_bytes((double)resident.max).text : "");
}

static struct error *show_loads_of_threads(const struct query *query, const struct view *view,
					   struct report *report)
{
	struct selection selection = query_selection(query);
	const struct pipeline *pipeline = view->pipeline;
	struct table *table = report_table(report, &thread_schema);
	bool bogus = false, cut = false;
	for (size_t i = 0; i < pipeline->thread_count; i++) {
		const struct gauge *thread = pipeline->threads[i];
		struct figures load = series_sums(&thread->load, view->window);
		struct figures used = series_sums(&thread->used, view->window);
		if (query_wants(query, thread->name))
			TABLE_ADD(table, cell_text(thread->name), cell_measured(thread->id),
				  thread->owner ? cell_text(thread->owner->name) : cell_omitted(),
				  LOAD_CELLS(thread, load, view->window), CELL_SAMPLED(used, sum),
				  VIEW_CELL(view));
		bogus |= thread->bogus;
		cut |= pipeline->origin == ORIGIN_LOG && text_ends_with(thread->name, "+");
	}
	table_sort(table, 0, "-mean_pct ~thread");
	if (pipeline->thread_count)
		selection_cut(selection, table, 0, "threads", report);
	table_tidy(table);
	add_process(view, report);
	if (!pipeline->thread_count)
		pipeline_note_missing(view, "loads of threads", "threadmonitor",
				      "threadmonitor or rusage", report);
	if (bogus)
		report_warning(report,
			       "the threadmonitor records are wrong, and are left out: with "
			       "procps 4 that tracer logs a TID for a name and a load of 0");
	if (cut)
		report_note(report, "top cut the names that end in +; threads whose names begin "
				    "alike share a row.");
	return NULL;
}

static bool has_threads(const struct view *view)
{
	return view->pipeline->thread_count;
}

const struct command pipeline_threads_command = {
	.name = "show-threads",
	.alias = "show-tasks",
	.summary = "the CPU load of each thread",
	.help = "100% is one CPU. A streaming thread is named after the pad that it pushes from,\n"
		"and runs every element up to the next queue.",
	.options = OPTIONS(LISTING_OPTIONS),
	.needs = PART_BIT(PART_PIPELINE),
	.run_each = show_loads_of_threads,
	.shows = has_threads,
};

static struct error *show_loads_of_cpus(const struct query *query, const struct view *view,
					struct report *report)
{
	struct selection selection = query_selection(query);
	const struct pipeline *pipeline = view->pipeline;
	struct table *table = report_table(report, &cpu_schema);
	size_t shown = pipeline->cpu_count
			       ? selection_count(selection, pipeline->cpu_count, "CPUs", report)
			       : 0;
	for (size_t i = 0; i < shown; i++) {
		const struct gauge *cpu = pipeline->cpus[i];
		struct figures load = series_sums(&cpu->load, view->window);
		TABLE_ADD(table, cell_int(cpu->id), LOAD_CELLS(cpu, load, view->window),
			  VIEW_CELL(view));
	}
	table_tidy(table);
	if (!pipeline->cpu_count)
		pipeline_note_missing(view, "loads of CPUs", "cpuusage", "cpuusage", report);
	else if (pipeline->origin == ORIGIN_LOG)
		report_note(report, "Each CPU's first record covers the time since boot, and is "
				    "left out.");
	return NULL;
}

static bool has_cpus(const struct view *view)
{
	return view->pipeline->cpu_count;
}

const struct command pipeline_cpus_command = {
	.name = "show-cpus",
	.summary = "the load of each CPU, from all programs",
	.options = OPTIONS(&option_limit),
	.needs = PART_BIT(PART_PIPELINE),
	.run_each = show_loads_of_cpus,
	.shows = has_cpus,
};
