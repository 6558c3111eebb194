/* The console commands for kernel traces, and the options and helpers that they share. */
#pragma once

#include "console/sample_plot.h"
#include "console/selection.h"
#include "console/time_range.h"
#include "measures/causes.h"
#include "measures/sched/samples.h"
#include "measures/sched/states.h"
#include "report/columns.h"

extern const struct command sched_blame_command, sched_explain_command, sched_export_command,
	sched_latency_command, sched_list_latency_command, sched_plot_command,
	sched_plot_latency_command, sched_show_cpus_command, sched_report_command,
	sched_show_gpu_command, sched_show_prof_command, sched_show_tasks_command,
	sched_task_states_command;

extern const struct command_option sched_option_task, sched_option_any_task; /* required, or not */
extern const struct command_option sched_option_metric;

#define ALL_METRICS (-1)

/* A trace as a command sees it. */
struct trace_view {
	const struct sched_trace *trace;
	const char *label;
	int side;
	struct window window;
	const struct sched_task *task; /* the one that is asked about, if any */
};

/* The traces that p1 or p2 chose; with neither, all. */
struct trace_views {
	struct trace_view items[2];
	size_t count;
	int64_t threshold_ns;
};
#define FOR_EACH_VIEW(view, views)                                                                 \
	for (const struct trace_view *(view) = (views)->items;                                     \
	     (view) < (views)->items + (views)->count; (view)++)

MUST_CHECK struct error *trace_views_of(const struct query *query, struct trace_views *views);

/* Fails for a trace that has GPU events alone. */
MUST_CHECK struct error *trace_views_check_switches(const struct trace_views *views);

/* Gives each view the one thread that @wanted, an id or a name, means. */
MUST_CHECK struct error *trace_views_choose(struct trace_views *views, const char *wanted);

/* All three, for sched_option_task. */
MUST_CHECK struct error *trace_views_of_task(const struct query *query, struct trace_views *views);

/* The threads that @wanted means in one of @views: at least one, by id. Free the items. */
struct task_list {
	const struct sched_task **items;
	size_t count;
};
MUST_CHECK struct error *task_list_find(const struct trace_views *views,
					const struct trace_view *view, const char *wanted,
					struct task_list *list);

/* "3 threads in a.dat are named hog: 195, 196, 197" */
char *task_list_describe(const struct task_list *list, const struct trace_view *view);

/* The thread whose wakeup latencies sum to the most, or without those, its waits; or NULL. */
const struct sched_task *most_delayed_task(const struct trace_view *view);

/* "periodic (116)", "(idle)"; and "periodic (116) in a.dat" where there are two traces. */
struct task_title {
	char text[128];
};
struct task_title task_title(const struct sched_task *task);
struct task_title view_title(const struct trace_views *views, const struct trace_view *view);

static inline struct cell cell_tid(const struct sched_task *task)
{
	return task->tid >= 0 ? cell_int(task->tid) : cell_omitted();
}

/* Says what a trace without wakeups cannot tell. */
void note_missing_wakeups(const struct trace_views *views, struct report *report);

/* The format's greeting. */
MUST_CHECK struct error *sched_greet(const struct query *query, int side, struct report *report,
				     struct strlist *next);

/* For help. */
bool has_switches(const struct query *query);

/* What the commands of these names add, for the page. A limit of 0 or less shows every row. */

void sched_show_prof_add(const struct trace_views *views, struct report *report);
void sched_show_tasks_add(const struct trace_views *views, int64_t limit, struct report *report);
void sched_latency_add(const struct trace_views *views, struct report *report);
void sched_blame_add(const struct trace_views *views, int metric, int64_t limit,
		     struct report *report);
void sched_explain_add(const struct trace_views *views, struct row_limits limits,
		       struct report *report);

/* Returns whether there was anything to show. */
bool sched_show_gpu_add(const struct trace_views *views, struct report *report);

/* Both give NULL if there are no samples. Bands are of both kinds of wait. */
struct plot *sched_plot_add(const struct trace_views *views, enum sample_view view,
			    enum sched_metric metric, struct report *report);
struct plot *sched_bands_add(const struct trace_views *views, struct report *report);

/* Who held the CPU, and who woke the thread, over its whole waits that exceed the threshold. */
struct blame {
	struct sched_shares holders, wakers;
	struct sched_sample *waits;
	size_t wait_count;
	int64_t total_ns;
};
struct blame blame_find(const struct trace_view *view, int metric, int64_t threshold_ns);
void blame_deinit(struct blame *blame);
