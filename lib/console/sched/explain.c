#include "console/sched/commands.h"

#define LIKE_LENGTH 0.05

/* By name, since ids differ from one trace to the next. */
struct tallies {
	struct breakdown running, waiting;
};

static void tallies_deinit(struct tallies *tallies)
{
	breakdown_deinit(&tallies->running);
	breakdown_deinit(&tallies->waiting);
}

static void tally_name(void *context, const char *name, struct task_measures *measures)
{
	struct tallies *tallies = context;
	struct name_total *total = breakdown_add(&tallies->running, name);
	total->count = measures->sleeps + measures->preemptions;
	total->total_ns = measures->state_ns[SCHED_RUNNING];
	total = breakdown_add(&tallies->waiting, name);
	total->count = (int64_t)(measures->samples[METRIC_WAKEUP].count +
				 measures->samples[METRIC_PREEMPTION].count);
	total->total_ns = measures->state_ns[SCHED_WOKEN] + measures->state_ns[SCHED_PREEMPTED];
}

static void tally_holders(const struct view *view, struct breakdown *breakdown)
{
	CLEANUP(blame_deinit) struct blame blame = blame_find(view, ALL_METRICS, NO_THRESHOLD);
	struct names index = { 0 };
	for (size_t i = 0; i < blame.holders.count; i++) {
		const struct sched_share *share = &blame.holders.items[i];
		const char *name = view->sched->tasks[share->task].name;
		uint32_t id = names_intern(&index, name, strlen(name));
		struct name_total *total = id < breakdown->count ? &breakdown->names[id]
								 : breakdown_add(breakdown, name);
		total->count += share->count;
		total->total_ns += share->ns;
	}
	names_deinit(&index);
}

static struct tallies tally(const struct view *view)
{
	struct tallies tallies = { { "task", "cpu", 1 }, { "task", "cpu", 1 } };
	if (view->task)
		tally_holders(view, &tallies.running);
	else
		sched_measure_names(view->sched, view->window, tally_name, &tallies);
	return tallies;
}

static void add_causes(const struct causes *causes, struct row_limits limits, const char *title,
		       struct report *report)
{
	size_t first = report->count;
	causes_add_table(causes, limits, report);
	table_set_title(report->items[first].table, "%s", title);
}

static void add_holder_finding(const struct views *views, const struct causes *causes,
			       struct report *report)
{
	int64_t delta_ns = causes->total_b_ns - causes->total_a_ns;
	STRBUF(text);
	strbuf_addf(&text, "%s waits %s %s for a CPU in %s than in %s (%s).",
		    views->items[1].task->name, TIME_TEXT(llabs(delta_ns)),
		    delta_ns < 0 ? "less" : "longer", views->items[1].label, views->items[0].label,
		    TIMES_TEXT(causes->total_a_ns, causes->total_b_ns));
	if (causes->count && causes->items->delta_ns)
		strbuf_addf(&text, " It stands %s %s behind %s.",
			    TIME_TEXT(llabs(causes->items->delta_ns)),
			    causes->items->delta_ns < 0 ? "less" : "longer", causes->items->name);
	report_finding(report, "%s", strbuf_text(&text));
}

static void add_waiting(const struct tallies *a, const struct tallies *b, struct row_limits limits,
			struct report *report)
{
	static const struct table_column columns[] = {
		{ "name", "task" },
		{ "total_a_ns", "waited A", UNIT_NS },
		{ "total_b_ns", "waited B", UNIT_NS, .twin = true },
		{ "delta_ns", "B - A", UNIT_NS, .plus = true },
		{ 0 },
	};
	static const struct table_schema schema = { "by_waiting", columns };
	CLEANUP(causes_deinit) struct causes causes = causes_find(&a->waiting, &b->waiting);
	struct table *table = report_table(report, &schema);
	table_set_title(table, "Time spent waiting for a CPU");
	for (size_t i = 0; i < MIN(causes.count, limits.people); i++) {
		const struct cause *cause = &causes.items[i];
		TABLE_ADD(table, cell_text(cause->name), cell_int(cause->total_a_ns),
			  cell_int(cause->total_b_ns), cell_int(cause->delta_ns));
	}
}

static void warn_of_unlike(const struct views *views, struct report *report)
{
	const struct view *a = &views->items[0], *b = &views->items[1];
	int64_t a_ns = a->window.last_ns - a->window.first_ns;
	int64_t b_ns = b->window.last_ns - b->window.first_ns;
	if ((double)llabs(b_ns - a_ns) > LIKE_LENGTH * (double)MIN(a_ns, b_ns))
		report_note(report,
			    "These are totals, and the traces differ in length (%s and %s); "
			    "range cuts them to the same.",
			    TIME_TEXT(a_ns), TIME_TEXT(b_ns));
	if (a->sched->has_wakeups != b->sched->has_wakeups)
		report_warning(report, "only %s has wakeup events, so the other seems to wait less",
			       (a->sched->has_wakeups ? a : b)->label);
}

static void explain_views(const struct views *views, struct row_limits limits,
			  struct report *report)
{
	CLEANUP(tallies_deinit) struct tallies a = tally(&views->items[0]);
	CLEANUP(tallies_deinit) struct tallies b = tally(&views->items[1]);
	CLEANUP(causes_deinit) struct causes causes = causes_find(&a.running, &b.running);
	if (views->items->task) {
		add_holder_finding(views, &causes, report);
		add_causes(&causes, limits, "Who held the CPU while it waited", report);
	} else {
		causes_add_finding(&causes, views->items[0].label, views->items[1].label, report);
		add_causes(&causes, limits, "CPU time", report);
		add_waiting(&a, &b, limits, report);
	}
	warn_of_unlike(views, report);
}

/* A page has both the thread's waits and all threads. */
static struct error *explain(const struct query *query, struct report *report)
{
	struct views views;
	FOR_EACH_VIEW(view, &query->views)
		TRY(check_switches(view));
	TRY(query_task_views(query, &views));
	if (query->on_page && !views.items->task)
		views_choose_for_page(&views);
	explain_views(&views, query_row_limits(query), report);
	if (views.items->task && query->on_page)
		explain_views(&query->views, query_row_limits(query), report);
	else if (views.items->task)
		sched_latency_add(&views, true, report);
	return NULL;
}

const struct contribution sched_explain = {
	.causes = explain,
	.options = OPTIONS(&sched_option_any_task),
	.help = "CPU time and waiting are split by thread, and threads are pooled by name. With a\n"
		"task, the change in its waiting is split by who held the CPU.",
	.shows = has_switches,
};
