/* report: what the other commands find, arranged as one page. It measures nothing of its own. */
#include "console/sched/commands.h"

#include "console/page.h"
#include "report/compose.h"

#define DEFAULT_ROWS 10
#define TASKS 200
#define BARS 8

/* The most delayed thread, if each trace has one of that name. */
static bool choose_for_user(struct trace_views *views)
{
	const struct sched_task *task = most_delayed_task(&views->items[views->count - 1]);
	if (task && views->count == 1) {
		views->items->task = task;
		return true;
	}
	struct trace_views trial = *views;
	AUTO(error) *err = task ? trace_views_choose(&trial, task->name) : NULL;
	if (task && !err)
		*views = trial;
	return views->items->task;
}

static void add_thread(const struct trace_views *views, int64_t limit, struct report *lead,
		       struct report *body)
{
	static const char *const headings[] = { "Wakeup latency", "Preemption latency",
						"Activation intervals", "Runtimes" };
	sched_latency_add(views, lead);
	AUTO(report) *part = report_create();
	sched_bands_add(views, part);
	struct trace_views all_waits = *views;
	all_waits.threshold_ns = NO_THRESHOLD;
	sched_blame_add(&all_waits, ALL_METRICS, limit, part);
	page_add_section(body, "Waits", part);
	for (size_t metric = 0; metric < SCHED_METRICS; metric++) {
		for (enum sample_view kind = PLOT_TIME; kind <= PLOT_HISTOGRAM; kind++)
			sched_plot_add(views, kind, metric, part);
		page_add_section(body, headings[metric], part);
	}
}

static void add_tasks(const struct trace_views *views, struct report *body)
{
	AUTO(report) *part = report_create();
	sched_show_tasks_add(views, TASKS, part);
	report_heading(body, "Tasks");
	if (views->count == 1)
		report_bars(body, report_shown_table(part, "tasks"),
			    (struct bar_options){ "CPU time", "name", "cpu_total_ns", BARS,
						  COLOR_BLUE });
	report_take(body, part, ITEMS_ALL);
}

static void add_scheduler(const struct query *query, const struct trace_views *views,
			  struct report *lead, struct report *body)
{
	if (views->count == 2) {
		AUTO(report) *part = report_create();
		sched_explain_add(views, query_row_limits(query), part);
		struct trace_views all_tasks = *views;
		all_tasks.items[0].task = all_tasks.items[1].task = NULL;
		if (views->items->task)
			sched_explain_add(&all_tasks, query_row_limits(query), part);
		causes_add_caveat(views->items[0].label, views->items[1].label, part);
		report_take(lead, part, ITEM_BIT(ITEM_FINDING) | ITEM_BIT(ITEM_WARNING));
		page_add_difference(body, part);
	}
	if (views->items->task)
		add_thread(views, query_integer(query, &option_limit, DEFAULT_ROWS), lead, body);
	add_tasks(views, body);
}

static struct error *run(const struct query *query, struct report *report)
{
	struct trace_views views;
	TRY(trace_views_of(query, &views));
	const char *wanted = query_text(query, &sched_option_any_task, NULL);
	if (wanted)
		TRY(trace_views_choose(&views, wanted));
	bool chosen_for_user = !wanted && choose_for_user(&views);

	AUTO(report) *page = report_create();
	AUTO(report) *body = report_create();
	AUTO(report) *part = report_create();
	page_set_title(page, query, "A kernel trace", NULL);
	AUTO(error) *no_switches = trace_views_check_switches(&views);
	if (!no_switches)
		add_scheduler(query, &views, page, body);
	if (chosen_for_user)
		report_note(page, "This thread is shown because its waits sum to the most; "
				  "\"report FILE task=NAME\" picks another.");
	page_add_warnings(page, query);
	sched_show_gpu_add(&views, part);
	page_add_section(body, "GPU and displays", part);
	sched_show_prof_add(&views, part);
	page_add_section(body, "Trace", part);
	report_take(page, body, ITEMS_ALL);
	report_drop_repeats(page);

	return query_save_page(query, page, report);
}

const struct command sched_report_command = {
	.name = "report",
	.summary = "write a page that can be attached to a bug",
	.help = "One self-contained file: a thread's latencies with their plots, who is to blame,\n"
		"all tasks, and the GPU. Without a task, it shows the one that waited longest\n"
		"after its wakeups. n is the number of waits listed.",
	.options = OPTIONS(&option_page, &sched_option_any_task, &option_threshold, &option_limit,
			   &option_p1, &option_p2),
	.captures = 1,
	.run = run,
};
