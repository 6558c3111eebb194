/* A cycle as a timeline: a row for each thread that it waited for, and for what held those up. */
#include "console/sched/commands.h"

#define MAX_ROWS 16

/* What the last thread of a chain is drawn as. */
static const struct timeline_look {
	const char *name;
	enum plot_color color;
} looks[ROOT_KINDS] = {
	[ROOT_RAN] = { "running", COLOR_GREEN },
	[ROOT_CPU_HELD] = { "waiting for a CPU", COLOR_RED },
	[ROOT_INTERRUPT] = { "held up by an interrupt", COLOR_PURPLE },
	[ROOT_SLEPT] = { "asleep", COLOR_BLUE },
	[ROOT_IO] = { "waiting for I/O", COLOR_TEAL },
	[ROOT_UNINTERRUPTIBLE] = { "uninterruptible", COLOR_BROWN },
	[ROOT_STOPPED] = { "stopped", COLOR_NAVY },
	[ROOT_CPU_IDLE] = { "waiting for a CPU", COLOR_RED },
	[ROOT_WOKEN_LATE] = { "woken late", COLOR_AMBER },
	[ROOT_UNKNOWN] = { "not known", COLOR_GREY },
};

struct chain_plot {
	const struct view *view;
	struct plot *plot;
	const char *rows[MAX_ROWS]; /* the name of each */
	size_t row_count;
};

static size_t find_row(const struct chain_plot *drawing, uint32_t task)
{
	size_t row = 0;
	while (row < drawing->row_count &&
	       strcmp(drawing->rows[row], drawing->view->sched->tasks[task].name))
		row++;
	return row;
}

static void add_row(struct chain_plot *drawing, uint32_t index)
{
	const struct sched_task *task = &drawing->view->sched->tasks[index];
	size_t row = find_row(drawing, index);
	if (row == drawing->row_count && row < MAX_ROWS) {
		drawing->rows[drawing->row_count++] = task->name;
		plot_category(drawing->plot, task->interrupt ? task_title(task).text : task->name);
	}
}

static void add_block(struct chain_plot *drawing, uint32_t task, struct timeline_look look,
		      const struct root *root)
{
	struct plot *plot = drawing->plot;
	size_t row = find_row(drawing, task), i = 0;
	if (row == drawing->row_count)
		return;
	while (i < plot->series_count && strcmp(plot->series[i]->name, look.name))
		i++;
	struct plot_series *series =
		i < plot->series_count ? plot->series[i]
				       : plot_add_series(plot, look.name, MARK_BLOCK, look.color);
	int64_t origin_ns = drawing->view->window.origin_ns;
	int64_t from = root->start_ns - origin_ns, to = root->end_ns - origin_ns;
	for (size_t at = series->block_count; at-- && series->block_count - at <= MAX_ROWS;) {
		if (series->blocks[at].row == row && series->blocks[at].to == (double)from) {
			series->blocks[at].to = (double)to;
			return;
		}
	}
	plot_add_block(series, (double)row, from, to);
}

static void draw_root(void *context, const struct root *root)
{
	struct chain_plot *drawing = context;
	const struct wait_chain *chain = &root->chain;
	for (size_t i = 0; i + 1 < chain->length; i++) {
		AUTO_FREE char *name = xasprintf(
			"waiting for %s", drawing->view->sched->tasks[chain->threads[i + 1]].name);
		add_block(drawing, chain->threads[i], (struct timeline_look){ name, COLOR_AMBER },
			  root);
	}
	add_block(drawing, chain->threads[chain->length - 1],
		  looks[sched_is_waiting(root->waiting) ? ROOT_CPU_HELD : root->kind], root);
	if (root_is_holder(root))
		add_block(drawing, root->other, looks[ROOT_RAN], root);
}

void sched_cycle_timeline_add(const struct view *view, const struct lateness *lateness,
			      const struct cycle *cycle, struct report *report)
{
	LATE_CAUSES(causes, view->sched);
	late_causes_add_cycle(&causes, lateness, cycle);
	late_causes_sort(&causes);
	if (!causes.count)
		return;
	AUTO_FREE char *title =
		xasprintf("What %s waited for at %s of %s", view->task->name,
			  MOMENT_TEXT(cycle->due_ns - view->window.origin_ns), view->label);
	struct chain_plot drawing = { view, report_plot(report, title,
							(struct plot_axis){ "time", UNIT_NS },
							(struct plot_axis){ 0 }) };
	for (const struct late_cause *cause = causes.items; cause < causes.items + causes.count;
	     cause++) {
		for (size_t i = 0; i < cause->longest.chain.length; i++)
			add_row(&drawing, cause->longest.chain.threads[i]);
		add_row(&drawing, root_task(&cause->longest));
	}
	cycle_visit(lateness, cycle, (struct root_visitor){ draw_root, &drawing, &causes.hints });
}
