/* The console commands for kernel traces, and the options and helpers that they share. */
#pragma once

#include "console/part.h"
#include "measures/sched/lateness.h"
#include "measures/sched/samples.h"

extern const struct command sched_blame_command, sched_latency_command, sched_list_latency_command,
	sched_plot_latency_command, sched_show_cpus_command, sched_show_gpu_command,
	sched_show_tasks_command, sched_task_states_command, sched_why_late_command,
	sched_show_interrupts_command;
extern const struct contribution sched_explain, sched_plot, sched_export, sched_page, gpu_export;

extern const struct command_option sched_option_task, sched_option_any_task; /* required, or not */
extern const struct command_option sched_option_metric, sched_option_period;

/* The time that @option gives, such as sched_option_period; 0 without it. */
MUST_CHECK struct error *query_period(const struct query *query,
				      const struct command_option *option, int64_t *ns);

#define ALL_METRICS (-1)

/* Fails for a trace that has GPU events alone. */
MUST_CHECK struct error *check_switches(const struct view *view);

static inline bool has_switches(const struct view *view)
{
	return view->sched->switch_count;
}

/* The query's views, each with the one thread that its task option means, if it has one. */
MUST_CHECK struct error *query_task_views(const struct query *query, struct views *views);
/* Without one, a page is about the most delayed thread, if each trace has one of that name. Returns
 * whether it is. */
bool views_choose_for_page(struct views *views);

/* The threads that @wanted means in one of @views: at least one, by id. Free the items. */
struct task_list {
	const struct sched_task **items;
	size_t count;
};
MUST_CHECK struct error *task_list_find(const struct views *views, const struct view *view,
					const char *wanted, struct task_list *list);

/* "3 threads in a.dat are named hog: 195, 196, 197" */
char *task_list_describe(const struct task_list *list, const struct view *view);

/* The thread whose wakeup latencies sum to the most, or without those, its waits; or NULL. */
const struct sched_task *most_delayed_task(const struct view *view);

/* "periodic (116)", "(idle)"; and "periodic (116) in a.dat" where there are two traces. */
struct task_title {
	char text[128];
};
struct task_title task_title(const struct sched_task *task);
struct task_title view_title(const struct views *views, const struct view *view);

static inline struct cell cell_tid(const struct sched_task *task)
{
	return task->tid >= 0 ? cell_int(task->tid) : cell_omitted();
}

/* Says what a trace without wakeups cannot tell. */
void note_missing_wakeups(const struct views *views, struct report *report);

/* What the commands of these names add, for the page. A limit of 0 or less shows every row. */

void sched_show_tasks_add(const struct query *query, struct selection selection,
			  struct report *report);
/* With @points_on, it says if the thread misses its period, and points to why-late. */
void sched_latency_add(const struct views *views, bool points_on, struct report *report);
void sched_blame_add(const struct views *views, int metric, int64_t limit, struct report *report);
void sched_show_interrupts_add(const struct views *views, struct report *report);

/* With a timeline of the longest cycle. @period_ns may be 0. Returns whether any cycle is late. */
bool sched_why_late_add(const struct views *views, int64_t period_ns, struct report *report);
void sched_cycle_timeline_add(const struct view *view, const struct lateness *lateness,
			      const struct cycle *cycle, struct report *report);

/* Both give NULL if there are no samples. Bands are of both kinds of wait. */
struct plot *sched_plot_add(const struct views *views, enum sample_view view,
			    enum sched_metric metric, struct report *report);
struct plot *sched_bands_add(const struct views *views, struct report *report);

/* Who held the CPU, and who woke the thread, over its whole waits that exceed the threshold. */
struct blame {
	struct sched_shares holders, wakers;
	struct sched_sample *waits;
	size_t wait_count;
	int64_t total_ns;
};
struct blame blame_find(const struct view *view, int metric, int64_t threshold_ns);
void blame_deinit(struct blame *blame);
