#include "console/sched/commands.h"

static const struct command_option option_sort = {
	.name = "s",
	.type = OPTION_CHOICE,
	.help = "the order; wakeup and preemption mean the worst (default: cpu)",
	.choices = CHOICES("cpu", "wait", "switches", "wakeup", "preemption", "total", "count",
			   "name"),
};

/* By the choices of that. "total" and "count" are what other rankings call the first and third. */
static const char *const orders[] = {
	"-cpu_total_ns pid",	  "-wait_total_ns pid", "-switches pid", "-wakeup_max_ns pid",
	"-preemption_max_ns pid", "-cpu_total_ns pid",	"-switches pid", "~name pid",
};

static const struct table_column columns[] = {
	{ "label", .audience = FOR_PROGRAMS },
	{ "pid", "pid", UNIT_COUNT, .also = "tid" },
	{ "name", "task" },
	{ "priority", "prio", UNIT_COUNT, .use = USE_LOW },
	{ "cpu_total_ns", "CPU time", UNIT_NS },
	{ "cpu_share_pct", "of a CPU", UNIT_PERCENT },
	{ "wait_total_ns", "waited", UNIT_NS },
	{ "switches", "switches", UNIT_COUNT, .use = USE_LOW },
	{ "preemptions", "preempted", UNIT_COUNT, .use = USE_LOW },
	{ "wakeups", .unit = UNIT_COUNT, .audience = FOR_PROGRAMS },
	{ "wakeup_p99_ns", "wakeup p99", UNIT_NS },
	{ "wakeup_max_ns", "wakeup max", UNIT_NS },
	{ "preemption_max_ns", "preempt max", UNIT_NS },
	{ 0 },
};
static const struct table_schema schema = { "tasks", columns };

static void add_row(struct table *table, const struct view *view, const struct sched_task *task)
{
	TASK_MEASURES(measures);
	task_measures_add(&measures, view->sched, task, view->window);
	int64_t cpu_ns = measures.state_ns[SCHED_RUNNING];
	struct duration_stats wakeup = durations_stats(&measures.samples[METRIC_WAKEUP]);
	struct duration_stats preemption = durations_stats(&measures.samples[METRIC_PREEMPTION]);
	TABLE_ADD(table, cell_text(view->label), cell_tid(task), cell_text(task->name),
		  cell_int(task->priority), cell_int(cpu_ns),
		  cell_share(cpu_ns, view->window.last_ns - view->window.first_ns),
		  cell_int(measures.state_ns[SCHED_WOKEN] + measures.state_ns[SCHED_PREEMPTED]),
		  cell_int(measures.sleeps + measures.preemptions), cell_int(measures.preemptions),
		  cell_if(view->sched->has_wakeups, cell_int(wakeup.count)),
		  STATS_CELL(wakeup, p99_ns), STATS_CELL(wakeup, max_ns),
		  STATS_CELL(preemption, max_ns));
}

void sched_show_tasks_add(const struct query *query, struct selection selection,
			  struct report *report)
{
	FOR_EACH_VIEW(view, &query->views) {
		struct table *table = report_table(report, &schema);
		if (query_covers_both(query))
			table_set_title(table, "%s", view->label);
		for (size_t i = FIRST_THREAD; i < view->sched->task_count; i++) {
			const struct sched_task *task = &view->sched->tasks[i];
			if (query_wants(query, task->name) && task_is_seen(task, view->window))
				add_row(table, view, task);
		}
		table_sort(table, 0, orders[query_integer(query, &option_sort, 0)]);
		selection_cut(selection, table, 0, "tasks", report);
		table_hide_if_empty(table);
	}
	note_missing_wakeups(&query->views, report);
}

static struct error *run(const struct query *query, struct report *report)
{
	sched_show_tasks_add(query, query_selection(query), report);
	return NULL;
}

const struct command sched_show_tasks_command = {
	.name = "show-tasks",
	.alias = "show-threads",
	.summary = "each thread's CPU time, switches and worst latencies",
	.help = "\"waited\" is all the time that it was ready to run, but had no CPU. \"switches\"\n"
		"counts how often it left a CPU, and \"preempted\" how often of those it was still\n"
		"runnable. A lower priority number wins; 120 is ordinary.",
	.options = OPTIONS(&option_filter, &option_sort, &option_limit),
	.needs = PART_BIT(PART_SCHED),
	.run = run,
	.question = ASKS_COSTS,
	.check = check_switches,
};
