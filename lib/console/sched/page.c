/* The sections of a page that are about threads. */
#include "console/sched/commands.h"

#define TASKS 200

/* A missed period is what the page opens with. Returns whether it does. */
static bool add_cycles(const struct views *views, int64_t period_ns, struct page *page)
{
	AUTO(report) *section = report_create();
	bool late = sched_why_late_add(views, period_ns, section);
	if (late || period_ns)
		report_take(page->lead, section, ITEM_BIT(ITEM_FINDING));
	page_add_section(page, late ? "Late cycles" : "Cycles", section);
	return late || period_ns;
}

static void add_thread(const struct views *views, bool told, int64_t limit, struct page *page)
{
	static const char *const headings[] = { "Wakeup latency", "Preemption latency",
						"Activation intervals", "Runtimes" };
	sched_latency_add(views, !told, page->lead);
	AUTO(report) *section = report_create();
	sched_bands_add(views, section);
	struct views all_waits = *views;
	all_waits.threshold_ns = NO_THRESHOLD;
	sched_blame_add(&all_waits, ALL_METRICS, limit, section);
	page_add_section(page, "Waits", section);
	for (size_t metric = 0; metric < SCHED_METRICS; metric++) {
		for (enum sample_view kind = PLOT_TIME; kind <= PLOT_HISTOGRAM; kind++)
			sched_plot_add(views, kind, metric, section);
		page_add_section(page, headings[metric], section);
	}
}

static void add_tasks(const struct query *query, struct report *body)
{
	AUTO(report) *section = report_create();
	sched_show_tasks_add(query, (struct selection){ .limit = TASKS }, section);
	report_heading(body, "Tasks");
	if (!query_covers_both(query))
		report_bars(body, report_shown_table(section, "tasks"),
			    (struct bar_options){ "CPU time", "name", "cpu_total_ns", PAGE_BARS,
						  COLOR_BLUE });
	report_take(body, section, ITEMS_ALL);
}

static struct error *add_sections(const struct query *query, struct page *page)
{
	struct views views;
	int64_t period_ns;
	TRY(query_task_views(query, &views));
	TRY(query_period(query, &sched_option_period, &period_ns));
	if (!has_switches(query_first_view(query)) || !has_switches(query_last_view(query)))
		return NULL;
	bool chosen_for_user = !views.items->task && views_choose_for_page(&views);
	if (views.items->task) {
		bool told = add_cycles(&views, period_ns, page);
		add_thread(&views, told, query_integer(query, &option_limit, PAGE_ROWS), page);
	}
	if (chosen_for_user)
		report_note(page->lead, "This thread is shown because its waits sum to the most; "
					"\"report FILE task=NAME\" picks another.");
	add_tasks(query, page->body);
	AUTO(report) *section = report_create();
	if (query_first_view(query)->sched->has_interrupts ||
	    query_last_view(query)->sched->has_interrupts)
		sched_show_interrupts_add(&views, section);
	page_add_section(page, "Interrupts", section);
	return NULL;
}

const struct contribution sched_page = {
	.sections = add_sections,
	.options = OPTIONS(&sched_option_any_task, &sched_option_period, &option_threshold,
			   &option_limit),
	.help = "A thread's late cycles with a timeline of the longest, its latencies with their\n"
		"plots, who is to blame for its n longest waits, and all tasks and interrupts.\n"
		"Without a task, it is the one that waited longest after its wakeups.",
};
