#include "formats/sched/commands/commands.h"

#include "formats/causes.h"
#include "formats/sched/format.h"

#include <inttypes.h>

#define GREETED_TASKS 5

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
	{ "cpu", "cpu", UNIT_COUNT },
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

static void add_profile(const struct trace_view *view, struct report *report)
{
	const struct sched_trace *trace = view->trace;
	struct table *table = report_table(report, &schema);
	table_set_title(table, "%s", view->label);
	AUTO_FREE char *start = xasprintf("@%s", seconds_text(trace->first_ns).text);
	bool uncounted = trace->lost_uncounted || trace->whole_from_ns > trace->first_ns;
	TABLE_ADD(table, cell_text(view->label), cell_text(sched_format.name),
		  cell_text(trace->layout), cell_bool(trace->complete),
		  cell_text(text_or(trace->clock, NULL)), cell_int(view->window.origin_ns),
		  cell_text(start), cell_int(trace->last_ns - trace->first_ns),
		  cell_int(trace->cpu_count), cell_int(count_threads(trace)),
		  cell_int(trace->event_count), cell_int(trace->switch_count),
		  cell_bool(trace->has_wakeups), cell_int(trace->gpu_event_count),
		  cell_int(trace->loss_count),
		  cell_if(trace->lost_events || !uncounted, cell_int(trace->lost_events)),
		  cell_bool(uncounted));
}

static void add_cpus(const struct trace_view *view, struct table *table)
{
	SCHED_SHARES(shares);
	for (size_t cpu = 0; cpu < view->trace->cpu_count; cpu++) {
		if (!view->trace->cpus[cpu].turn_count)
			continue;
		sched_shares_clear(&shares);
		sched_add_turns(view->trace, cpu, view->window.first_ns, view->window.last_ns,
				&shares);
		int64_t ns[FIRST_THREAD + 1] = { 0 };
		for (size_t i = 0; i < shares.count; i++)
			ns[MIN(shares.items[i].task, FIRST_THREAD)] += shares.items[i].ns;
		TABLE_ADD(table, cell_text(view->label), cell_int(cpu), cell_int(ns[FIRST_THREAD]),
			  cell_int(ns[TASK_IDLE]), cell_int(ns[TASK_UNKNOWN]),
			  cell_share(ns[FIRST_THREAD], ns[FIRST_THREAD] + ns[TASK_IDLE]));
	}
}

void sched_show_prof_add(const struct trace_views *views, struct report *report)
{
	FOR_EACH_VIEW(view, views)
		add_profile(view, report);
	struct table *cpus = views_table(views, &cpu_schema, report);
	FOR_EACH_VIEW(view, views)
		add_cpus(view, cpus);
	if (!cpus->row_count)
		cpus->schema.audience = FOR_PROGRAMS;
}

static struct error *run(const struct query *query, struct report *report)
{
	struct trace_views views;
	TRY(trace_views_of(query, &views));
	sched_show_prof_add(&views, report);
	return NULL;
}

const struct command sched_show_prof_command = {
	.name = "show-prof",
	.summary = "what each trace holds, and how busy its CPUs were",
	.options = OPTIONS(&option_p1, &option_p2),
	.captures = 1,
	.run = run,
};

struct error *sched_greet(const struct query *query, struct report *report)
{
	struct trace_views views;
	TRY(trace_views_of(query, &views));
	bool gpu = false;
	FOR_EACH_VIEW(view, &views) {
		const struct sched_trace *trace = view->trace;
		report_finding(report,
			       "%s: %s on %zu CPUs, with %zu tasks and %" PRIu64 " switches.",
			       view->label, TIME_TEXT(trace->last_ns - trace->first_ns),
			       trace->cpu_count, count_threads(trace), trace->switch_count);
		gpu |= trace->gpu_event_count > 0;
	}
	AUTO(error) *no_switches = trace_views_check_switches(&views);
	if (no_switches) {
		report_note(report, "\nTry show-gpu, or help. Tab completes; quit leaves.");
		return NULL;
	}
	sched_show_tasks_add(&views, GREETED_TASKS, report);
	report_note(report,
		    "\nTry %sshow-tasks s=wakeup, latency task=NAME, blame task=NAME, %sor help. "
		    "Tab completes; quit leaves.",
		    views.count == 2 ? "explain, " : "", gpu ? "show-gpu, " : "");
	return NULL;
}
