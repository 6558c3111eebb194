#include "console/sched/commands.h"

#include "base/clock.h"

static const struct table_column columns[] = {
	LABEL_COLUMN,
	{ "pid", "pid", UNIT_COUNT, .also = "tid" },
	{ "name", "task" },
	{ "metric", "metric" },
	{ "count", "count", UNIT_COUNT, .use = USE_LOW },
	STATS_COLUMNS,
	{ "threshold_ns", .unit = UNIT_NS, .audience = FOR_PROGRAMS },
	{ "under_pct", .unit = UNIT_PERCENT, .audience = FOR_PROGRAMS },
	{ "under", "under", UNIT_COUNT },
	{ "over", "over", UNIT_COUNT, .use = USE_HIGH },
	{ NULL, "share under", UNIT_NUMBER, FOR_PEOPLE },
	{ 0 },
};
static const struct table_schema schema = { "latency", columns };
#define THRESHOLD_COLUMNS 5

struct latency_row {
	struct duration_stats stats;
	int64_t over;
};

/* In thousandths of a percent, rounded down, so that 100% means all. */
static int64_t share_under(struct latency_row row)
{
	return row.stats.count ? (row.stats.count - row.over) * 100000 / row.stats.count : 0;
}

static struct short_text share_text(struct latency_row row)
{
	struct short_text share;
	snprintf(share.text, sizeof(share.text), "%" PRId64 ".%03" PRId64 "%%",
		 share_under(row) / 1000, share_under(row) % 1000);
	return share;
}

static void measure(const struct view *view, int64_t threshold_ns,
		    struct latency_row rows[SCHED_METRICS])
{
	TASK_MEASURES(measures);
	task_measures_add(&measures, view->sched, view->task, view->window);
	for (size_t metric = 0; metric < SCHED_METRICS; metric++)
		rows[metric] = (struct latency_row){
			durations_stats(&measures.samples[metric]),
			(int64_t)durations_count_over(&measures.samples[metric], threshold_ns),
		};
}

static void add_row(struct table *table, const struct view *view, enum sched_metric metric,
		    struct latency_row row, int64_t threshold_ns)
{
	struct short_text share = share_text(row);
	TABLE_ADD(table, cell_text(view->label), cell_tid(view->task), cell_text(view->task->name),
		  cell_text(sched_metric_keys[metric]), cell_int(row.stats.count),
		  STATS_CELLS(row.stats), cell_int(threshold_ns),
		  cell_if(row.stats.count, cell_real((double)share_under(row) / 1000)),
		  cell_int(row.stats.count - row.over), cell_int(row.over),
		  cell_if(row.stats.count, cell_text(share.text)));
}

static struct table *add_table(const struct views *views, struct report *report)
{
	struct table *table = report_sided_table(report, &schema, views->count);
	table_column(table, "max_ns")->use = USE_HIGH;
	for (size_t i = 1; i <= THRESHOLD_COLUMNS && views->threshold_ns == NO_THRESHOLD; i++)
		table->columns[table->own_count - i].audience = FOR_NOBODY;
	return table;
}

static void add_finding(const struct views *views, const struct view *view,
			const struct latency_row rows[SCHED_METRICS], struct report *report)
{
	enum sched_metric metric =
		rows[METRIC_WAKEUP].stats.count ? METRIC_WAKEUP : METRIC_PREEMPTION;
	struct latency_row row = rows[metric];
	if (!row.stats.count) {
		report_finding(report, "%s has no whole wait for a CPU.",
			       view_title(views, view).text);
		return;
	}
	STRBUF(text);
	strbuf_addf(&text, "%s: %s is %s at the median, %s at p99 and %s at worst.",
		    view_title(views, view).text, sched_metric_titles[metric],
		    TIME_TEXT(row.stats.p50_ns), TIME_TEXT(row.stats.p99_ns),
		    TIME_TEXT(row.stats.max_ns));
	if (views->threshold_ns != NO_THRESHOLD)
		strbuf_addf(&text, " %s is at or under %s; %" PRId64 " of %" PRId64 " %s over.",
			    share_text(row).text, TIME_TEXT(views->threshold_ns), row.over,
			    row.stats.count, row.over == 1 ? "is" : "are");
	report_finding(report, "%s", strbuf_text(&text));
}

/* A thread may get a CPU at once and still be late, since it is blocked or woken late. */
static void add_misses(const struct views *views, const struct view *view, struct report *report)
{
	CYCLES(cycles) = cycles_find(view->sched, view->task, view->window,
				     (struct cycle_options){ .strict = true, .misses_only = true });
	size_t late = 0, held_up = 0;
	int64_t longest_ns = 0, threshold_ns = views->threshold_ns;
	for (const struct cycle *cycle = cycles.items; cycle < cycles.items + cycles.count;
	     cycle++) {
		if (!cycle_is_ordinary(cycle) || !cycles.rests)
			continue;
		late += cycles.period_ns && cycle->took_ns > cycles.period_ns;
		held_up += threshold_ns != NO_THRESHOLD && cycle->blocked_ns > threshold_ns;
		longest_ns = MAX(longest_ns, cycle->took_ns);
	}
	struct task_title title = view_title(views, view);
	bool slow = cycles.period_ns >= 999 * NS_PER_MS;
	if (late)
		report_finding(
			report,
			"%s misses its usual period of %s in %zu cycle%s, the longest taking %s; "
			"\"why-late task=%" PRId32 " period=%.3g%s\" finds the cause.",
			title.text, TIME_TEXT(cycles.period_ns), late, late == 1 ? "" : "s",
			TIME_TEXT(longest_ns), view->task->tid,
			(double)cycles.period_ns / (slow ? NS_PER_S : NS_PER_MS),
			slow ? "s" : "ms");
	else if (held_up)
		report_finding(
			report,
			"%s is blocked for more than %s within %zu cycle%s, which is no wait for "
			"a CPU; \"why-late task=%" PRId32 "\" finds the cause.",
			title.text, TIME_TEXT(threshold_ns), held_up, held_up == 1 ? "" : "s",
			view->task->tid);
}

/* The rows of two traces alternate, so that like stands beside like. */
void sched_latency_add(const struct views *views, bool points_on, struct report *report)
{
	struct latency_row rows[2][SCHED_METRICS];
	for (size_t i = 0; i < views->count; i++) {
		measure(&views->items[i], views->threshold_ns, rows[i]);
		add_finding(views, &views->items[i], rows[i], report);
		if (points_on)
			add_misses(views, &views->items[i], report);
	}
	struct table *table = add_table(views, report);
	for (size_t metric = 0; metric < SCHED_METRICS; metric++) {
		for (size_t i = 0; i < views->count; i++)
			add_row(table, &views->items[i], metric, rows[i][metric],
				views->threshold_ns);
	}
	note_missing_wakeups(views, report);
}

static void add_namesakes(const struct views *views, const struct task_list *lists,
			  struct report *report)
{
	struct table *table = add_table(views, report);
	for (size_t side = 0; side < views->count; side++) {
		struct view view = views->items[side];
		for (size_t i = 0; i < lists[side].count; i++) {
			struct latency_row rows[SCHED_METRICS];
			view.task = lists[side].items[i];
			measure(&view, views->threshold_ns, rows);
			add_misses(views, &view, report);
			for (size_t metric = 0; metric < SCHED_METRICS; metric++)
				add_row(table, &view, metric, rows[metric], views->threshold_ns);
		}
		if (lists[side].count > 1) {
			AUTO_FREE char *ids = task_list_describe(&lists[side], &view);
			report_note(report, "%s. An id picks one.", ids);
		}
	}
	note_missing_wakeups(views, report);
}

static struct error *run(const struct query *query, struct report *report)
{
	struct views views = query->views;
	struct task_list lists[2] = { 0 };
	struct error *err = NULL;
	for (size_t i = 0; i < views.count && !err; i++) {
		err = task_list_find(&views, &views.items[i],
				     query_text(query, &sched_option_task, ""), &lists[i]);
		views.items[i].task = lists[i].count ? lists[i].items[0] : NULL;
	}
	if (!err && (lists[0].count > 1 || lists[1].count > 1))
		add_namesakes(&views, lists, report);
	else if (!err)
		sched_latency_add(&views, true, report);
	free(lists[0].items);
	free(lists[1].items);
	return err;
}

const struct command sched_latency_command = {
	.name = "latency",
	.summary = "a thread's waits for a CPU, activations and runtimes",
	.help = "wakeup      from being woken to running\n"
		"preemption  from losing the CPU while runnable to running again\n"
		"activation  from one wakeup to the next\n"
		"runtime     CPU time from waking to blocking\n"
		"\"under\" includes samples equal to the threshold. Its share is rounded down, so\n"
		"100% means that none is over.",
	.options = OPTIONS(&sched_option_task, &option_threshold),
	.needs = PART_BIT(PART_SCHED),
	.run = run,
	.question = ASKS_LATENCY,
	.check = check_switches,
};
