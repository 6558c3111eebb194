#include "console/sched/commands.h"

#include "measures/sched/interrupt_times.h"

static const struct table_column columns[] = {
	LABEL_COLUMN,
	{ "name", "interrupt" },
	{ "soft", .unit = UNIT_BOOL, .audience = FOR_PROGRAMS },
	{ "count", "count", UNIT_COUNT },
	{ "total_ns", "time", UNIT_NS },
	{ "cpu_pct", "of a CPU", UNIT_PERCENT },
	{ "max_ns", "longest", UNIT_NS },
	MOMENT_COLUMN,
	{ 0 },
};
static const struct table_schema schema = { "interrupts", columns };

void sched_show_interrupts_add(const struct views *views, struct report *report)
{
	struct table *table = report_sided_table(report, &schema, views->count);
	FOR_EACH_VIEW(view, views) {
		struct window window = view->window;
		size_t count;
		AUTO_FREE struct interrupt_time *times =
			interrupt_times(view->sched, window, &count);
		for (const struct interrupt_time *time = times; time < times + count; time++) {
			const struct sched_task *task = &view->sched->tasks[time->task];
			int64_t start_ns = time->longest_start_ns - window.origin_ns;
			TABLE_ADD(table, cell_text(view->label), cell_text(task->name),
				  cell_bool(task->soft), cell_int(time->count), cell_int(time->ns),
				  cell_share(time->ns, window.last_ns - window.first_ns),
				  cell_int(time->longest_ns), cell_int(start_ns));
		}
	}
	table_hide_if_empty(table);
}

static struct error *run(const struct query *query, struct report *report)
{
	sched_show_interrupts_add(&query->views, report);
	return NULL;
}

static struct error *check_interrupts(const struct view *view)
{
	if (view->sched->has_interrupts)
		return NULL;
	return error_new("%s has no interrupt events; record the entries and exits of irq, and of "
			 "irq_vectors or ipi",
			 view->label);
}

const struct command sched_show_interrupts_command = {
	.name = "show-interrupts",
	.summary = "the time of each interrupt and softirq, and its longest run",
	.help = "A handler's time is without that of the handlers that interrupted it.",
	.needs = PART_BIT(PART_SCHED),
	.run = run,
	.check = check_interrupts,
};
