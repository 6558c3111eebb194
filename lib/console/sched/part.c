#include "console/sched/commands.h"

static const struct table_column columns[] = {
	{ "label", .audience = FOR_PROGRAMS },
	{ "format", .audience = FOR_PROGRAMS },
	{ "layout", "Layout" },
	{ "complete", "Complete", UNIT_BOOL },
	{ "clock", "Clock", .missing = "not recorded" },
	{ "origin_ns", .unit = UNIT_NS, .audience = FOR_PROGRAMS },
	{ NULL, "Starts at", .audience = FOR_PEOPLE },
	{ "duration_ns", "Duration", UNIT_NS },
	{ "cpus", "CPUs", UNIT_COUNT },
	{ "tasks", "Tasks", UNIT_COUNT },
	{ "events", "Events", UNIT_COUNT },
	{ "switches", "Switches", UNIT_COUNT },
	{ "has_wakeups", "Wakeups", UNIT_BOOL },
	{ "gpu_events", "GPU events", UNIT_COUNT },
	{ "gaps", "Gaps", UNIT_COUNT },
	{ "lost_events", "Lost events", UNIT_COUNT, .missing = "not counted" },
	{ "lost_uncounted", .unit = UNIT_BOOL, .audience = FOR_PROGRAMS },
	{ 0 },
};
static const struct table_schema schema = { "profiles", columns, .layout = LAYOUT_RECORD };

static const struct table_column cpu_columns[] = {
	LABEL_COLUMN,
	{ "cpu", "cpu", UNIT_COUNT, .use = USE_ESSENTIAL },
	{ "busy_ns", "busy", UNIT_NS },
	{ "idle_ns", "idle", UNIT_NS },
	{ "unknown_ns", "unknown", UNIT_NS },
	{ "busy_pct", "busy, of known", UNIT_PERCENT },
	{ 0 },
};
static const struct table_schema cpu_schema = { "cpus", cpu_columns };

static size_t count_threads(const struct sched_trace *trace)
{
	size_t count = 0;
	for (size_t i = FIRST_THREAD; i < trace->task_count; i++)
		count += trace->tasks[i].step_count > 0;
	return count;
}

static void add_profile(const struct view *view, struct report *report)
{
	const struct sched_trace *trace = view->sched;
	struct table *table = report_table(report, &schema);
	table_set_title(table, "%s", view->label);
	AUTO_FREE char *start = xasprintf("@%s", seconds_text(trace->first_ns).text);
	bool uncounted = trace->lost_uncounted || trace->whole_from_ns > trace->first_ns;
	TABLE_ADD(table, cell_text(view->label), cell_text(part_types[PART_SCHED].name),
		  cell_text(trace->layout), cell_bool(trace->complete),
		  cell_text(text_or(trace->clock, NULL)), cell_int(view->window.origin_ns),
		  cell_text(start), cell_int(view->window.last_ns - view->window.first_ns),
		  cell_int(trace->cpu_count), cell_int(count_threads(trace)),
		  cell_int(trace->event_count), cell_int(trace->switch_count),
		  cell_bool(trace->has_wakeups), cell_int(trace->gpu_event_count),
		  cell_int(trace->loss_count),
		  cell_if(trace->lost_events || !uncounted, cell_int(trace->lost_events)),
		  cell_bool(uncounted));
}

static void add_cpus(const struct view *view, struct table *table)
{
	SCHED_SHARES(shares);
	for (size_t cpu = 0; cpu < view->sched->cpu_count; cpu++) {
		if (!view->sched->cpus[cpu].slice_count)
			continue;
		sched_shares_clear(&shares);
		sched_add_slices(view->sched, cpu, view->window.first_ns, view->window.last_ns,
				 &shares);
		int64_t ns[FIRST_THREAD + 1] = { 0 };
		for (size_t i = 0; i < shares.count; i++)
			ns[MIN(shares.items[i].task, FIRST_THREAD)] += shares.items[i].ns;
		TABLE_ADD(table, cell_text(view->label), cell_int(cpu), cell_int(ns[FIRST_THREAD]),
			  cell_int(ns[TASK_IDLE]), cell_int(ns[TASK_UNKNOWN]),
			  cell_share(ns[FIRST_THREAD], ns[FIRST_THREAD] + ns[TASK_IDLE]));
	}
}

static struct error *run_cpus(const struct query *query, struct report *report)
{
	struct table *cpus = report_sided_table(report, &cpu_schema, query->views.count);
	FOR_EACH_VIEW(view, &query->views)
		add_cpus(view, cpus);
	table_hide_if_empty(cpus);
	return NULL;
}

static struct error *add_rows(const struct query *query, const struct view *view,
			      struct report *report)
{
	add_profile(view, report);
	return view == query_last_view(query) ? run_cpus(query, report) : NULL;
}

const struct command sched_show_cpus_command = {
	.name = "show-cpus",
	.summary = "the load of each CPU, from all programs",
	.needs = PART_BIT(PART_SCHED),
	.run = run_cpus,
	.check = check_switches,
};

static void greet(const struct query *query, const struct view *view, struct report *report,
		  struct strlist *next)
{
	const struct sched_trace *trace = view->sched;
	report_line(report, "  %s on %zu CPUs, %zu tasks, %" PRIu64 " switches",
		    TIME_TEXT(trace->last_ns - trace->first_ns), trace->cpu_count,
		    count_threads(trace), trace->switch_count);
	const struct sched_task *task = most_delayed_task(view);
	if (trace->switch_count)
		strlist_add(next, "show-tasks");
	if (task) {
		report_line(report, "  %s waits longest for a CPU%s", task_title(task).text,
			    trace->has_wakeups ? " after its wakeups" : "");
		if (!query->captures[1]) {
			strlist_addf(next, "latency task=%" PRId32, task->tid);
			strlist_addf(next, "blame task=%" PRId32, task->tid);
		}
	}
	if (trace->gpu_event_count)
		strlist_add(next, "show-gpu");
}

static void list_names(const struct view *view, struct strlist *names)
{
	for (size_t i = FIRST_THREAD; i < view->sched->task_count; i++) {
		if (view->sched->tasks[i].step_count)
			strlist_add(names, view->sched->tasks[i].name);
	}
}

const struct part_console sched_console = {
	.title = "A kernel trace",
	.to[SHOW_PROF] = &(const struct contribution){ .rows = add_rows },
	.to[EXPLAIN] = &sched_explain,
	.to[PLOT] = &sched_plot,
	.to[EXPORT] = &sched_export,
	.to[REPORT] = &sched_page,
	.greet = greet,
	.list_names = list_names,
};
