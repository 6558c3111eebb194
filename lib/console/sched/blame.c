#include "console/sched/commands.h"

#include "stats/order.h"

#define DEFAULT_ROWS 10
#define NAMED_HOLDERS 3

static const struct command_option option_wait = {
	.name = "metric",
	.type = OPTION_CHOICE,
	.help = "only this kind of wait (default: both)",
	.choices = CHOICES("wakeup", "preemption"),
};

static void add_holders(const struct view *view, const struct sched_sample *wait,
			struct sched_shares *holders)
{
	for (const struct sched_step *step = wait->first; step < wait->last; step++)
		sched_add_holds(view->sched, step->cpu, step->start_ns, step[1].start_ns, holders);
}

struct blame blame_find(const struct view *view, int metric, int64_t threshold_ns)
{
	struct blame blame = { 0 };
	struct sample_walk walk = sample_walk(view->task, view->window);
	for (struct sched_sample wait; sample_walk_next(&walk, &wait);) {
		if (wait.metric > METRIC_PREEMPTION || wait.ns <= threshold_ns ||
		    (metric != ALL_METRICS && metric != (int)wait.metric))
			continue;
		*ARRAY_PUSH(blame.waits, blame.wait_count) = wait;
		blame.total_ns += wait.ns;
		add_holders(view, &wait, &blame.holders);
		if (wait.metric == METRIC_WAKEUP)
			sched_shares_add(&blame.wakers, view->sched, wait.first->waker, wait.ns);
	}
	sched_shares_sort(&blame.holders);
	sched_shares_sort(&blame.wakers);
	return blame;
}

void blame_deinit(struct blame *blame)
{
	sched_shares_deinit(&blame->holders);
	sched_shares_deinit(&blame->wakers);
	free(blame->waits);
}

/* "hog (195) 80%, sh (7) 20%" */
static char *describe_holders(const struct view *view, const struct sched_shares *holders,
			      int64_t whole_ns)
{
	STRBUF(text);
	for (size_t i = 0; i < MIN(holders->count, NAMED_HOLDERS); i++) {
		const struct sched_share *share = &holders->items[i];
		double pct = 100.0 * (double)share->ns / (double)whole_ns;
		if (!i || pct >= 1)
			strbuf_addf(&text, "%s%s %s", i ? ", " : "",
				    task_title(&view->sched->tasks[share->task]).text,
				    PERCENT_TEXT(pct));
	}
	return strbuf_take(&text);
}

static const struct table_column wait_columns[] = {
	{ "label", .audience = FOR_PROGRAMS },
	MOMENT_COLUMN,
	{ "metric", "after" },
	{ "duration_ns", "wait", UNIT_NS, .use = USE_ESSENTIAL },
	{ "cpu", "cpu", UNIT_COUNT },
	{ "ran_on_cpu", "ran on", UNIT_COUNT },
	{ "waker_pid", .audience = FOR_PROGRAMS },
	{ "waker", "woken by" },
	{ NULL, "held by", .audience = FOR_PEOPLE, .use = USE_HIGH },
	{ 0 },
};
static const struct table_schema wait_schema = { "waits", wait_columns };

static const struct table_column part_columns[] = {
	{ "label" }, { "start_ns" }, { "pid" }, { "name" }, { "total_ns" }, { 0 },
};
static const struct table_schema part_schema = { "wait_holders", part_columns, FOR_PROGRAMS };

static void add_wait(const struct view *view, const struct sched_sample *wait,
		     const struct sched_shares *holders, struct table *waits, struct table *parts)
{
	const struct sched_task *tasks = view->sched->tasks;
	const struct sched_task *waker =
		wait->metric == METRIC_WAKEUP ? &tasks[wait->first->waker] : NULL;
	struct cell start = cell_int(wait->first->start_ns - view->window.origin_ns);
	AUTO_FREE char *held_by = describe_holders(view, holders, wait->ns);
	TABLE_ADD(waits, cell_text(view->label), start, cell_text(sched_metric_keys[wait->metric]),
		  cell_int(wait->ns), cell_int(wait->first->cpu), cell_int(wait->last->cpu),
		  waker ? cell_tid(waker) : cell_omitted(),
		  waker ? cell_text(waker->name) : cell_omitted(), cell_text(held_by));
	for (size_t i = 0; i < holders->count; i++) {
		const struct sched_task *task = &tasks[holders->items[i].task];
		TABLE_ADD(parts, cell_text(view->label), start, cell_tid(task),
			  cell_text(task->name), cell_int(holders->items[i].ns));
	}
}

static void add_worst(const struct view *view, const struct blame *blame, int64_t limit,
		      struct report *report)
{
	AUTO_FREE int64_t *keys = xcalloc(blame->wait_count + 1, sizeof(*keys));
	for (size_t i = 0; i < blame->wait_count; i++)
		keys[i] = blame->waits[i].ns;
	AUTO_FREE size_t *order = order_falling(keys, blame->wait_count);
	struct table *waits = report_table(report, &wait_schema);
	struct table *parts = report_table(report, &part_schema);
	table_set_title(waits, "The longest waits");
	SCHED_SHARES(holders);
	for (size_t i = 0; i < limit_rows(blame->wait_count, limit); i++) {
		sched_shares_clear(&holders);
		add_holders(view, &blame->waits[order[i]], &holders);
		sched_shares_sort(&holders);
		add_wait(view, &blame->waits[order[i]], &holders, waits, parts);
	}
}

static const struct table_column share_columns[] = {
	{ "label", .audience = FOR_PROGRAMS },
	{ "pid", "pid", UNIT_COUNT, .also = "tid" },
	{ "name", "task" },
	{ "priority", "prio", UNIT_COUNT, .use = USE_LOW },
	{ "count", "times", UNIT_COUNT },
	{ "total_ns", "waited", UNIT_NS },
	{ "share_pct", "share", UNIT_PERCENT },
	{ 0 },
};

/* Past @limit rows, one more holds the rest. */
static void fill_shares(struct table *table, const struct view *view,
			const struct sched_shares *shares, int64_t limit)
{
	struct sched_share rest = { 0 };
	size_t shown = limit_rows(shares->count, limit);
	int64_t whole_ns = 0;
	for (size_t i = 0; i < shares->count; i++) {
		whole_ns += shares->items[i].ns;
		rest.count += i < shown ? 0 : shares->items[i].count;
		rest.ns += i < shown ? 0 : shares->items[i].ns;
	}
	for (size_t i = 0; i < shown; i++) {
		const struct sched_share *share = &shares->items[i];
		const struct sched_task *task = &view->sched->tasks[share->task];
		TABLE_ADD(table, cell_text(view->label), cell_tid(task), cell_text(task->name),
			  task->tid > 0 ? cell_int(task->priority) : cell_omitted(),
			  cell_int(share->count), cell_int(share->ns),
			  cell_share(share->ns, whole_ns));
	}
	struct short_text others = others_text(shares->count - shown);
	if (shown < shares->count)
		TABLE_ADD(table, cell_text(view->label), cell_omitted(), cell_text(others.text),
			  cell_omitted(), cell_int(rest.count), cell_int(rest.ns),
			  cell_share(rest.ns, whole_ns));
}

static void add_shares(const struct view *view, const struct sched_shares *shares, const char *name,
		       const char *title, int64_t limit, struct report *report)
{
	struct table *table = report_table(report, &(struct table_schema){ name, share_columns });
	table_set_title(table, "%s", title);
	fill_shares(table, view, shares, limit);
}

static void add_caveats(const struct view *view, const struct blame *blame, struct report *report)
{
	const struct sched_trace *trace = view->sched;
	size_t moved = 0;
	for (size_t i = 0; i < blame->wait_count; i++)
		moved += blame->waits[i].first->cpu != blame->waits[i].last->cpu;
	if (moved && !trace->has_migrations)
		report_note(report,
			    "%zu of the waits ended on another CPU. Without sched_migrate_task "
			    "events, all of each is laid on the CPU where it began.",
			    moved);
	if (blame->holders.count && blame->holders.items->task == TASK_IDLE)
		report_note(report, IDLE_HOLDER_NOTE);
	if (blame->wakers.count && !trace->has_flags)
		report_note(report, "This text has no flags column, so a wakeup by an interrupt is "
				    "laid on the task that it interrupted.");
	if (blame->wakers.count && !trace->has_waking)
		report_note(report,
			    "Without sched_waking events, a wakeup by a task on another CPU "
			    "may show as (interrupt).");
}

static void add_finding(const struct views *views, const struct view *view,
			const struct blame *blame, struct report *report)
{
	STRBUF(which);
	if (views->threshold_ns != NO_THRESHOLD)
		strbuf_addf(&which, " over %s", TIME_TEXT(views->threshold_ns));
	AUTO_FREE char *held_by = describe_holders(view, &blame->holders, blame->total_ns);
	if (!blame->total_ns)
		report_finding(report, "%s has no wait%s for a CPU.", view_title(views, view).text,
			       strbuf_text(&which));
	else
		report_finding(
			report, "%s spent %s in %zu wait%s%s for a CPU, which was held by %s.",
			view_title(views, view).text, TIME_TEXT(blame->total_ns), blame->wait_count,
			blame->wait_count == 1 ? "" : "s", strbuf_text(&which), held_by);
}

void sched_blame_add(const struct views *views, int metric, int64_t limit, struct report *report)
{
	FOR_EACH_VIEW(view, views) {
		CLEANUP(blame_deinit)
		struct blame blame = blame_find(view, metric, views->threshold_ns);
		add_finding(views, view, &blame, report);
		size_t first = report->count;
		add_worst(view, &blame, limit, report);
		add_shares(view, &blame.holders, "holders", "Who held the CPU, in all", limit,
			   report);
		add_shares(view, &blame.wakers, "wakers", "Who woke it", limit, report);
		for (size_t i = first; i < report->count; i++) {
			struct table *table = report->items[i].table;
			table_hide_if_empty(table);
			if (views->count > 1 && table->title)
				table_set_title(table, "%s: %s", view->label, table->title);
		}
		add_caveats(view, &blame, report);
	}
}

static struct error *run(const struct query *query, struct report *report)
{
	struct views views;
	TRY(query_task_views(query, &views));
	sched_blame_add(&views, (int)query_integer(query, &option_wait, ALL_METRICS),
			query_integer(query, &option_limit, DEFAULT_ROWS), report);
	note_missing_wakeups(&views, report);
	return NULL;
}

const struct command sched_blame_command = {
	.name = "blame",
	.summary = "who held the CPU while a thread waited, and who woke it",
	.help = "For the longest waits, and over all of them: the tasks that ran on the CPU in\n"
		"whose queue the thread stood. With a threshold, only waits over it count. Each\n"
		"table has 10 rows unless n says otherwise.",
	.options = OPTIONS(&sched_option_task, &option_wait, &option_threshold, &option_limit),
	.needs = PART_BIT(PART_SCHED),
	.run = run,
	.question = ASKS_CAUSE,
	.check = check_switches,
};
