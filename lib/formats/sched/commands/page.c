/* report: what the other commands find, arranged as one page. It measures nothing of its own. */
#include "formats/sched/commands/commands.h"

#include "base/interrupt.h"
#include "formats/destination.h"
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

static void add_title(const struct query *query, const struct trace_views *views,
		      struct report *page)
{
	const char *a = views->items->label, *b = views->items[views->count - 1].label;
	AUTO_FREE char *title = views->count == 2 ? xasprintf("%s against %s", b, a) : xstrdup(a);
	STRBUF(subtitle);
	if (views->count == 2)
		strbuf_addf(&subtitle, "Kernel traces. A is %s; B is %s.", a, b);
	else
		strbuf_adds(&subtitle, "A kernel trace.");
	if (*query->workspace->times.text)
		strbuf_addf(&subtitle, " Only %s.", query->workspace->times.text);
	report_set_title(page, title, strbuf_text(&subtitle));
}

/* Moves the findings of @part to the @lead, and the rest to the @body, under a heading. */
static void add_section(const char *heading, struct report *part, struct report *lead,
			struct report *body)
{
	if (lead)
		report_take(lead, part, ITEM_BIT(ITEM_FINDING) | ITEM_BIT(ITEM_WARNING));
	if (part->count)
		report_heading(body, "%s", heading);
	report_take(body, part, ITEMS_ALL);
}

static void add_thread(const struct trace_views *views, int64_t limit, struct report *lead,
		       struct report *body)
{
	static const char *const headings[] = { "Wakeup latency", "Preemption latency",
						"Activation intervals", "Runtimes" };
	sched_latency_add(views, lead);
	AUTO(report) *part = report_create();
	sched_plot_add(views, PLOT_BANDS, METRIC_WAKEUP, part);
	struct trace_views all_waits = *views;
	all_waits.threshold_ns = NO_THRESHOLD;
	sched_blame_add(&all_waits, ALL_METRICS, limit, part);
	add_section("Waits", part, NULL, body);
	for (size_t metric = 0; metric < SCHED_METRICS; metric++) {
		for (enum sched_plot kind = PLOT_TIME; kind <= PLOT_HISTOGRAM; kind++)
			sched_plot_add(views, kind, metric, part);
		add_section(headings[metric], part, NULL, body);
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

static void add_scheduler(const struct trace_views *views, int64_t limit, struct report *lead,
			  struct report *body)
{
	if (views->count == 2) {
		AUTO(report) *part = report_create();
		sched_explain_add(views, limit ? limit : -1, part);
		struct trace_views all_tasks = *views;
		all_tasks.items[0].task = all_tasks.items[1].task = NULL;
		if (views->items->task)
			sched_explain_add(&all_tasks, limit ? limit : -1, part);
		add_section("Difference", part, lead, body);
	}
	if (views->items->task)
		add_thread(views, limit, lead, body);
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
	add_title(query, &views, page);
	AUTO(error) *no_switches = trace_views_check_switches(&views);
	if (!no_switches)
		add_scheduler(&views, query_integer(query, &option_limit, DEFAULT_ROWS), page,
			      body);
	if (chosen_for_user)
		report_note(page, "This thread is shown because its waits sum to the most; "
				  "\"report FILE task=NAME\" picks another.");
	FOR_EACH_VIEW(view, &views)
		page_add_warnings(view->capture, page);
	sched_show_gpu_add(&views, part);
	add_section("GPU and displays", part, NULL, body);
	sched_show_prof_add(&views, part);
	add_section("Trace", part, NULL, body);
	report_take(page, body, ITEMS_ALL);
	report_drop_repeats(page);
	TRY(interrupt_check());
	return query_save_page(query, page, report);
}

const struct command sched_report_command = {
	.name = "report",
	.summary = "write a page that can be attached to a bug",
	.help = "One self-contained file: a thread's latencies with their plots, who is to blame,\n"
		"all tasks, and the GPU. Without a task, it shows the one that waited longest\n"
		"after its wakeups. n is the number of waits listed.",
	.options = OPTIONS(&option_page, &sched_option_any_task, &sched_option_threshold,
			   &option_limit, &option_p1, &option_p2),
	.captures = 1,
	.run = run,
};
