#include "console/spans/commands.h"

#define HOLDERS_FOR_PEOPLE 3
#define DEFAULT_WORST 5

static const struct command_option option_worst = {
	.name = "worst",
	.type = OPTION_INTEGER,
	.argument = "N",
	.help = "list the N spans that waited longest; 0 lists all (default 5)",
};

#define SPLIT_COLUMNS                                                                              \
	{ "running_ns", "running", UNIT_NS }, { "cpu_wait_ns", "CPU wait", UNIT_NS },              \
		{ "blocked_ns", "blocked", UNIT_NS }, { "unknown_ns", "unknown", UNIT_NS },        \
	{                                                                                          \
		"holder", "CPU held most by"                                                       \
	}

static const struct table_column columns[] = {
	LABEL_COLUMN,
	{ "name", "span" },
	{ "count", "count", UNIT_COUNT },
	{ "total_ns", "total", UNIT_NS },
	SPLIT_COLUMNS,
	{ 0 },
};
static const struct table_schema schema = { "span_states", columns };

static const struct table_column worst_columns[] = {
	LABEL_COLUMN,
	{ "name", "span" },
	{ "thread", "thread" },
	MOMENT_COLUMN,
	{ "duration_ns", "duration", UNIT_NS },
	SPLIT_COLUMNS,
	{ 0 },
};
static const struct table_schema worst_schema = { "worst_spans", worst_columns };

static const struct table_column holder_columns[] = {
	LABEL_COLUMN,
	{ "name", "while this waited" },
	{ "holder", "the CPU was held by" },
	{ "pid", "pid", UNIT_COUNT, .also = "tid" },
	{ "count", "times", UNIT_COUNT },
	{ "total_ns", "for", UNIT_NS },
	{ "share_pct", "share", UNIT_PERCENT },
	{ 0 },
};

struct split_tables {
	struct report *findings, *rest;
	struct table *names, *worst;
	struct table *holders[2]; /* for people, and for programs */
};

/* One span. */
struct span_split {
	const struct span *span;
	int64_t splits_ns[SPAN_SPLITS];
};

/* The spans of one name. */
struct span_group {
	const struct span_split *splits;
	size_t count;
	int64_t total_ns, splits_ns[SPAN_SPLITS];
};

struct work {
	const struct query *query;
	struct join join;
	struct split_tables *tables;
	struct span_split *splits;
	size_t count;
	struct sched_shares holders;
};

static void work_deinit(struct work *work)
{
	join_deinit(&work->join);
	free(work->splits);
	sched_shares_deinit(&work->holders);
}

static struct error *split_all(struct work *work)
{
	const struct span_trace *trace = work->join.spans.spans;
	SPAN_CHOICE(choice);
	TRY(query_span_choice(work->query, trace, &choice));
	for (size_t i = 0; i < trace->span_count && !interrupt_count(); i++) {
		const struct span *span = span_at(trace, i);
		if (!span_is_chosen(&work->join.spans, span, &choice) ||
		    !trace->tracks[span->track].tid)
			continue;
		struct span_split *split = ARRAY_PUSH(work->splits, work->count);
		split->span = span;
		join_split(&work->join, span, split->splits_ns);
	}
	return interrupt_check();
}

/* The program's own name for a thread says more than the kernel's. */
static struct cell holder_name(const struct work *work, uint32_t index)
{
	const struct span_trace *trace = work->join.spans.spans;
	const struct sched_task *task = &work->join.sched->tasks[index];
	for (size_t i = 0; i < trace->track_count && sched_is_thread(task); i++) {
		if (trace->tracks[i].tid == task->tid)
			return cell_text(trace->tracks[i].name);
	}
	return cell_text(task->name);
}

/* Leaves them in @work, the longest first, and returns that one's name. */
static struct cell find_holders(struct work *work, const struct span_split *splits, size_t count)
{
	sched_shares_clear(&work->holders);
	for (const struct span_split *split = splits; split < splits + count; split++) {
		if (split->splits_ns[SPLIT_WAITING])
			sched_add_holders(
				work->join.sched, join_task(&work->join, split->span->track),
				split->span->start_ns, split->span->end_ns, &work->holders);
	}
	sched_shares_sort(&work->holders);
	return work->holders.count ? holder_name(work, work->holders.items->task) : cell_omitted();
}

#define SPLIT_CELLS(splits_ns)                                                                     \
	cell_int((splits_ns)[SPLIT_RUNNING]), cell_int((splits_ns)[SPLIT_WAITING]),                \
		cell_int((splits_ns)[SPLIT_BLOCKED]), cell_int((splits_ns)[SPLIT_UNKNOWN])

static void add_group(struct work *work, const struct span_group *group, bool is_first)
{
	struct cell label = cell_text(work->join.spans.label);
	const char *name = span_name(work->join.spans.spans, group->splits->span);
	struct cell holder = find_holders(work, group->splits, group->count);
	int64_t wait_ns = group->splits_ns[SPLIT_WAITING];
	TABLE_ADD(work->tables->names, label, cell_text(name), cell_int(group->count),
		  cell_int(group->total_ns), SPLIT_CELLS(group->splits_ns), holder);
	for (size_t i = 0; i < work->holders.count; i++) {
		const struct sched_share *share = &work->holders.items[i];
		const struct sched_task *task = &work->join.sched->tasks[share->task];
		for (size_t table = i >= HOLDERS_FOR_PEOPLE; table < 2; table++)
			TABLE_ADD(work->tables->holders[table], label, cell_text(name),
				  holder_name(work, share->task),
				  sched_is_thread(task) ? cell_int(task->tid) : cell_omitted(),
				  cell_int(share->count), cell_int(share->ns),
				  cell_share(share->ns, wait_ns));
	}
	if (is_first && work->holders.count && work->holders.items->task == TASK_IDLE)
		report_note(work->tables->rest, IDLE_HOLDER_NOTE);
	if (is_first && work->holders.count)
		report_finding(
			work->tables->findings,
			"In %s, %s waited longest for a CPU: %s of its %s. For %s of that wait, %s had the CPU.",
			work->join.spans.label, name, TIME_TEXT(wait_ns),
			TIME_TEXT(group->total_ns), TIME_TEXT(work->holders.items->ns),
			holder.text);
}

static int compare_falling(int64_t left, int64_t right)
{
	return (left < right) - (left > right);
}

static int splits_by_name(const void *a, const void *b)
{
	return compare_falling(((const struct span_split *)b)->span->name,
			       ((const struct span_split *)a)->span->name);
}

static int splits_by_wait(const void *a, const void *b)
{
	const struct span_split *left = a, *right = b;
	int order =
		compare_falling(left->splits_ns[SPLIT_WAITING], right->splits_ns[SPLIT_WAITING]);
	return order ? order : compare_falling(right->span->start_ns, left->span->start_ns);
}

static int groups_by_wait(const void *a, const void *b)
{
	const struct span_group *left = a, *right = b;
	int order =
		compare_falling(left->splits_ns[SPLIT_WAITING], right->splits_ns[SPLIT_WAITING]);
	return order ? order : compare_falling(left->total_ns, right->total_ns);
}

static void add_groups(struct work *work)
{
	AUTO_FREE struct span_group *groups =
		xcalloc(work->join.spans.spans->names.count, sizeof(*groups));
	size_t count = 0;
	qsort(work->splits, work->count, sizeof(*work->splits), splits_by_name);
	for (const struct span_split *split = work->splits; split < work->splits + work->count;
	     split++) {
		if (!count || split[-1].span->name != split->span->name)
			groups[count++].splits = split;
		struct span_group *group = &groups[count - 1];
		group->count++;
		group->total_ns += span_duration(split->span);
		for (int part = 0; part < SPAN_SPLITS; part++)
			group->splits_ns[part] += split->splits_ns[part];
	}
	qsort(groups, count, sizeof(*groups), groups_by_wait);
	count = selection_count(query_selection(work->query), count, "names", work->tables->rest);
	for (size_t i = 0; i < count; i++)
		add_group(work, &groups[i], !i);
}

static void add_worst(struct work *work)
{
	const struct view *view = &work->join.spans;
	size_t count =
		limit_rows(work->count, query_integer(work->query, &option_worst, DEFAULT_WORST));
	qsort(work->splits, work->count, sizeof(*work->splits), splits_by_wait);
	for (const struct span_split *split = work->splits; split < work->splits + count; split++) {
		const struct span *span = split->span;
		AUTO_FREE char *thread = span_track_label(view->spans, span->track);
		int64_t start_ns = span->start_ns - view->window.origin_ns;
		TABLE_ADD(work->tables->worst, cell_text(view->label),
			  cell_text(span_name(view->spans, span)), cell_text(thread),
			  cell_int(start_ns), cell_int(span_duration(span)),
			  SPLIT_CELLS(split->splits_ns), find_holders(work, split, 1));
	}
}

static struct split_tables add_tables(const struct views *sides, struct report *findings,
				      struct report *rest)
{
	struct split_tables tables = { findings, rest,
				       report_sided_table(rest, &schema, sides->count) };
	for (size_t i = 0; i < ARRAY_SIZE(tables.holders); i++) {
		const struct table_schema holders = { "cpu_holders", holder_columns,
						      i ? FOR_PROGRAMS : FOR_PEOPLE };
		tables.holders[i] = report_sided_table(rest, &holders, sides->count);
	}
	tables.worst = report_sided_table(rest, &worst_schema, sides->count);
	table_set_title(tables.worst, "The spans that waited longest");
	return tables;
}

static struct error *run(const struct query *query, struct report *report)
{
	AUTO(report) *rest = report_create();
	struct split_tables tables = add_tables(&query->views, report, rest);
	FOR_EACH_VIEW(view, &query->views) {
		CLEANUP(work_deinit)
		struct work work = { query, .tables = &tables };
		TRY(join_scheduler(query, view, &work.join));
		TRY(split_all(&work));
		if (!work.join.sched->has_wakeups)
			report_warning(rest,
				       "the scheduler trace has no wakeups: the wait for a CPU "
				       "after a sleep counts as blocked");
		if (!work.count) {
			selection_count(query_selection(query), 0, "spans", rest);
			continue;
		}
		add_groups(&work);
		add_worst(&work);
	}
	table_hide_if_empty(tables.names);
	table_hide_if_empty(tables.holders[0]);
	table_hide_if_empty(tables.worst);
	report_take(report, rest, ITEMS_ALL);
	report_note(report, "A span's parts include those of the spans inside it. Unknown is time "
			    "that the scheduler trace does not cover.");
	return NULL;
}

static bool applies(const struct query *query)
{
	return operand_find(query->workspace->operands, PART_SCHED);
}

const struct command split_spans_command = {
	.name = "split-spans",
	.summary = "spans as running, waiting for a CPU and blocked; who held the CPU",
	.help = "Needs the scheduler trace of the same run: open the directory that\n"
		"\"profile -collect app,ftrace -out DIR\" leaves. Tracks that are no threads, such\n"
		"as a GPU's, are left out. Of a pipeline, with -collect gstreamer,ftrace, a span is\n"
		"a call of an element up to its first push, its waiting included.",
	.options = OPTIONS(&option_filter, &option_thread, &option_worst, &option_limit),
	.needs = PART_BIT(PART_PIPELINE) | PART_BIT(PART_SPANS),
	.run = run,
	.question = ASKS_CAUSE,
	.applies = applies,
};
