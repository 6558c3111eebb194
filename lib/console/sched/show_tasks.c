#include "console/sched/commands.h"

enum task_order {
	BY_CPU,
	BY_WAIT,
	BY_SWITCHES,
	BY_WAKEUP,
	BY_PREEMPTION,
	BY_TOTAL, /* these two are what other formats call the first and the third */
	BY_COUNT,
	BY_NAME,
	SORT_KEYS
};

static const struct command_option option_sort = {
	.name = "s",
	.type = OPTION_CHOICE,
	.help = "the order; wakeup and preemption mean the worst (default: cpu)",
	.choices = CHOICES("cpu", "wait", "switches", "wakeup", "preemption", "total", "count",
			   "name"),
};

static const struct table_column columns[] = {
	{ "label", .audience = FOR_PROGRAMS },
	{ "pid", "pid", UNIT_COUNT },
	{ "name", "task" },
	{ "priority", "prio", UNIT_COUNT },
	{ "cpu_total_ns", "CPU time", UNIT_NS },
	{ "cpu_share_pct", "of a CPU", UNIT_PERCENT },
	{ "wait_total_ns", "waited", UNIT_NS },
	{ "switches", "switches", UNIT_COUNT },
	{ "preemptions", "preempted", UNIT_COUNT },
	{ "wakeups", .unit = UNIT_COUNT, .audience = FOR_PROGRAMS },
	{ "wakeup_p99_ns", "wakeup p99", UNIT_NS },
	{ "wakeup_max_ns", "wakeup max", UNIT_NS },
	{ "preemption_max_ns", "preempt max", UNIT_NS },
	{ 0 },
};
static const struct table_schema schema = { "tasks", columns };

struct task_row {
	const struct sched_task *task;
	int64_t key;
	int64_t cpu_ns, wait_ns, switches, preemptions;
	struct duration_stats wakeup, preemption;
};

static struct task_row measure(const struct trace_view *view, const struct sched_task *task,
			       enum task_order key)
{
	TASK_MEASURES(measures);
	task_measures_add(&measures, view->trace, task, view->window);
	struct task_row row = {
		.task = task,
		.cpu_ns = measures.state_ns[SCHED_RUNNING],
		.wait_ns = measures.state_ns[SCHED_WOKEN] + measures.state_ns[SCHED_PREEMPTED],
		.switches = measures.sleeps + measures.preemptions,
		.preemptions = measures.preemptions,
		.wakeup = durations_stats(&measures.samples[METRIC_WAKEUP]),
		.preemption = durations_stats(&measures.samples[METRIC_PREEMPTION]),
	};
	row.key = (int64_t[SORT_KEYS]){ row.cpu_ns,	   row.wait_ns,		  row.switches,
					row.wakeup.max_ns, row.preemption.max_ns, row.cpu_ns,
					row.switches }[key];
	return row;
}

static int by_key(const void *a, const void *b, void *key)
{
	const struct task_row *left = a, *right = b;
	int names = strverscmp(left->task->name, right->task->name);
	if (*(enum task_order *)key == BY_NAME && names)
		return names;
	if (left->key != right->key)
		return left->key < right->key ? 1 : -1;
	return left->task->tid < right->task->tid ? -1 : 1;
}

static void add_row(struct table *table, const struct trace_view *view, const struct task_row *row)
{
	TABLE_ADD(table, cell_text(view->label), cell_tid(row->task), cell_text(row->task->name),
		  cell_int(row->task->priority), cell_int(row->cpu_ns),
		  cell_share(row->cpu_ns, view->window.last_ns - view->window.first_ns),
		  cell_int(row->wait_ns), cell_int(row->switches), cell_int(row->preemptions),
		  cell_if(view->trace->has_wakeups, cell_int(row->wakeup.count)),
		  STATS_CELL(row->wakeup, p99_ns), STATS_CELL(row->wakeup, max_ns),
		  STATS_CELL(row->preemption, max_ns));
}

static struct error *add_tasks(const struct trace_views *views, enum task_order key,
			       struct selection selection, struct report *report)
{
	FOR_EACH_VIEW(view, views) {
		const struct sched_trace *trace = view->trace;
		AUTO_FREE struct task_row *rows = xcalloc(trace->task_count, sizeof(*rows));
		size_t count = 0;
		for (size_t i = FIRST_THREAD; i < trace->task_count; i++) {
			bool matches;
			TRY(pattern_match(selection.filter, trace->tasks[i].name, &matches));
			if (matches && task_is_seen(&trace->tasks[i], view->window))
				rows[count++] = measure(view, &trace->tasks[i], key);
		}
		qsort_r(rows, count, sizeof(*rows), by_key, &key);
		struct table *table = report_table(report, &schema);
		if (views->count > 1)
			table_set_title(table, "%s", view->label);
		count = selection_count(selection, count, "tasks", report);
		for (size_t i = 0; i < count; i++)
			add_row(table, view, &rows[i]);
		table_hide_if_empty(table);
	}
	note_missing_wakeups(views, report);
	return NULL;
}

void sched_show_tasks_add(const struct trace_views *views, int64_t limit, struct report *report)
{
	/* Only a filter can fail. */
	error_destroy(add_tasks(views, BY_CPU, (struct selection){ .limit = limit }, report));
}

static struct error *run(const struct query *query, struct report *report)
{
	struct trace_views views;
	TRY(trace_views_of(query, &views));
	TRY(trace_views_check_switches(&views));
	return add_tasks(&views, query_integer(query, &option_sort, BY_CPU), query_selection(query),
			 report);
}

const struct command sched_show_tasks_command = {
	.name = "show-tasks",
	.alias = "show-threads",
	.summary = "each thread's CPU time, switches and worst latencies",
	.help = "\"waited\" is all the time that it was ready to run, but had no CPU. \"switches\"\n"
		"counts how often it left a CPU, and \"preempted\" how often of those it was still\n"
		"runnable. A lower priority number wins; 120 is ordinary.",
	.options = OPTIONS(&option_filter, &option_sort, &option_limit, &option_p1, &option_p2),
	.captures = 1,
	.run = run,
	.question = ASKS_COSTS,
	.applies = has_switches,
};
