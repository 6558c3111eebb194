#include "console/sched/commands.h"

#include "console/sched/late_words.h"

#include <ctype.h>

#define DEFAULT_ROWS 5
#define MAX_STORIES 3
#define LONG_EXIT 10 /* deadlines */

const struct command_option sched_option_period = {
	.name = "period",
	.type = OPTION_DURATION,
	.argument = "TIME",
	.help = "how often the thread should run, such as 16.67ms",
};
static const struct command_option option_deadline = {
	.name = "deadline",
	.type = OPTION_DURATION,
	.argument = "TIME",
	.help = "how long a cycle may take from when it is due (default: the period)",
	.alias = "threshold",
};

static const struct table_column summary_columns[] = {
	{ "label" },	    { "pid" },		 { "name" },   { "period_ns" },
	{ "period_given" }, { "deadline_ns" },	 { "cycles" }, { "late" },
	{ "longest_ns" },   { "usual_work_ns" }, { 0 },
};
static const struct table_schema summary_schema = { "lateness", summary_columns, FOR_PROGRAMS };

static const struct table_column cause_columns[] = {
	{ "label", .audience = FOR_PROGRAMS },
	{ "kind", "kind", .use = USE_LOW },
	{ "pid", "pid", UNIT_COUNT, .also = "tid" },
	{ "name", "cause" },
	{ "state", "how" },
	{ "via", "via" },
	{ "cycles", "cycles", UNIT_COUNT },
	{ "time_ns", "time", UNIT_NS, .use = USE_HIGH },
	{ "share_pct", "share", UNIT_PERCENT },
	{ "inversion", .unit = UNIT_BOOL, .audience = FOR_PROGRAMS },
	{ 0 },
};

static const struct table_column cycle_columns[] = {
	{ "label", .audience = FOR_PROGRAMS },
	MOMENT_COLUMN,
	{ "duration_ns", "took", UNIT_NS, .use = USE_HIGH },
	{ "late", .unit = UNIT_BOOL, .audience = FOR_PROGRAMS },
	{ "cycle", .audience = FOR_PROGRAMS },
	{ "woken_late_ns", "woken late by", UNIT_NS },
	{ "kind", .audience = FOR_PROGRAMS },
	{ "name", "main cause", .use = USE_HIGH },
	{ "state", "how" },
	{ "via", "via" },
	{ "time_ns", "for", UNIT_NS },
	{ 0 },
};
static const struct table_schema cycle_schema = { "late_cycles", cycle_columns };

static const char *const cycle_kinds[] = { "whole", "cut", "start", "exit" };

/* One trace's answer. */
struct late_answer {
	const struct views *views;
	const struct view *view;
	const struct lateness *lateness;
	struct lateness_options options;
	struct report *findings, *rest;
};

static void add_verdict(const struct late_answer *answer)
{
	const struct lateness *lateness = answer->lateness;
	const struct cycles *cycles = &lateness->cycles;
	size_t count = lateness->ordinary_count;
	const char *plural = count == 1 ? "" : "s";
	STRBUF(limit);
	strbuf_addf(&limit, "%s of %s%s",
		    answer->options.deadline_ns ? "its deadline"
		    : answer->options.period_ns ? "its period"
						: "its usual period",
		    TIME_TEXT(lateness->deadline_ns), cycles->period_ns ? "" : " from a wakeup");
	STRBUF(text);
	if (!count)
		strbuf_adds(&text, "has no cycle to judge.");
	else if (!cycles->rests)
		strbuf_addf(&text, "never rests, so its cycles cannot be told apart.");
	else if (!lateness->deadline_ns)
		strbuf_addf(&text,
			    "keeps no steady period. The longest of its %zu cycle%s took %s.",
			    count, plural, TIME_TEXT(lateness->longest_ns));
	else if (lateness->late_count)
		strbuf_addf(&text, "missed %s in %zu of %zu cycle%s.", strbuf_text(&limit),
			    lateness->late_count, count, plural);
	else
		strbuf_addf(&text, "kept %s in %s%zu cycle%s; the longest took %s.",
			    strbuf_text(&limit), count == 1 ? "" : "all ", count, plural,
			    TIME_TEXT(lateness->longest_ns));
	if (lateness->pause_count)
		strbuf_addf(
			&text,
			" That leaves out %zu pause%s, which it may have meant; with period=TIME "
			"a pause is late.",
			lateness->pause_count, lateness->pause_count == 1 ? "" : "s");
	report_finding(answer->findings, "%s %s", view_title(answer->views, answer->view).text,
		       strbuf_text(&text));
}

static void add_story(const struct late_answer *answer, const struct cycle *cycle,
		      const struct late_causes *causes)
{
	const struct lateness *lateness = answer->lateness;
	const struct root *root = &causes->items->longest;
	struct quantity at = quantity_text((double)(cycle->due_ns - answer->view->window.origin_ns),
					   UNIT_MOMENT);
	STRBUF(when);
	if (!cycle_is_ordinary(cycle))
		strbuf_addf(&when, "As it %s, from %s",
			    cycle->kind == CYCLE_START ? "started" : "ended", at.text);
	else
		strbuf_addf(&when, "In the %s %s, which took %s%s",
			    lateness->cycles.rests ? "cycle due at" : "stretch from", at.text,
			    cycle->kind == CYCLE_CUT ? "at least " : "", TIME_TEXT(cycle->took_ns));
	bool own = root->kind == ROOT_RAN && root->chain.length == 1;
	AUTO_FREE char *cause = cause_describe(causes, causes->items, 0);
	report_finding(answer->findings, "%s, %s %s%s.", strbuf_text(&when), lateness->task->name,
		       cause, own && cycle_usual_work(lateness, cycle) ? " more than usual" : "");
}

/* Lists the cycles, and tells of the longest for each main cause. One that is on time needs none.
 */
static void add_cycles(const struct late_answer *answer, size_t count, struct table *table)
{
	const struct lateness *lateness = answer->lateness;
	const struct view *view = answer->view;
	LATE_CAUSES(causes, view->sched);
	LATE_CAUSES(told, view->sched);
	for (size_t i = 0; i < count && !interrupt_count(); i++) {
		const struct cycle *cycle = lateness->chosen[i];
		late_causes_clear(&causes);
		late_causes_add_cycle(&causes, lateness, cycle);
		late_causes_sort(&causes);
		struct cause_words words = { 0 };
		if (causes.count)
			words = cause_words(view->sched, causes.items);
		int64_t start_ns = cycle->due_ns - view->window.origin_ns;
		bool late = cycle_is_late(lateness, cycle);
		TABLE_ADD(table, cell_text(view->label), cell_int(start_ns),
			  cell_int(cycle->took_ns), cell_if(lateness->deadline_ns, cell_bool(late)),
			  cell_text(cycle_kinds[cycle->kind]),
			  cycle->due_ns < cycle->woken_ns
				  ? cell_int(cycle->woken_ns - cycle->due_ns)
				  : cell_omitted(),
			  cell_text(words.kind), cell_text(words.name), cell_text(words.state),
			  cell_text(words.via),
			  cell_if(causes.count, cell_int(causes.count ? causes.items->ns : 0)));
		free(words.via);

		size_t stories = told.count;
		if (causes.count && stories < MAX_STORIES &&
		    (late || (!lateness->deadline_ns && !i)))
			late_causes_add(&told, &causes.items->longest);
		if (told.count > stories)
			add_story(answer, cycle, &causes);
	}
}

static void add_causes(const struct late_answer *answer, struct table *people,
		       struct table *programs)
{
	const struct lateness *lateness = answer->lateness;
	const struct sched_trace *trace = lateness->trace;
	LATE_CAUSES(causes, trace);
	/* In the order of their times, which is the quickest. */
	AUTO_FREE bool *chosen = xcalloc(lateness->cycles.count + 1, sizeof(*chosen));
	for (size_t i = 0; i < lateness->chosen_count; i++)
		chosen[lateness->chosen[i] - lateness->cycles.items] = true;
	for (size_t i = 0; i < lateness->cycles.count && !interrupt_count(); i++) {
		if (chosen[i])
			late_causes_add_cycle(&causes, lateness, &lateness->cycles.items[i]);
	}
	late_causes_sort(&causes);
	int64_t rest_ns = 0;
	for (size_t i = 0; i < causes.count; i++) {
		const struct late_cause *cause = &causes.items[i];
		struct cause_words words = cause_words(trace, cause);
		bool shown = i < CAUSES_FOR_PEOPLE && cause->ns >= causes.total_ns / 100;
		const struct cell row[] = {
			cell_text(answer->view->label),
			cell_text(words.kind),
			words.task && !cause->pooled ? cell_tid(words.task) : cell_omitted(),
			cell_text(words.name),
			cell_text(words.state),
			cell_text(words.via),
			cell_int(cause->cycles),
			cell_int(cause->ns),
			cell_share(cause->ns, causes.total_ns),
			cell_bool(root_is_inversion(trace, &cause->longest)),
		};
		table_add_row(programs, row, ARRAY_SIZE(row));
		if (shown)
			table_add_row(people, row, ARRAY_SIZE(row));
		rest_ns += shown ? 0 : cause->ns;
		free(words.via);
	}
	if (causes.count && causes.items->longest.kind == ROOT_SLEPT)
		report_note(answer->rest,
			    "A trace does not say why a thread sleeps: one that waits for "
			    "a lock looks like one that has nothing to do.");
	struct short_text others = others_text(causes.count - people->row_count);
	struct cell none = cell_omitted();
	if (rest_ns)
		TABLE_ADD(people, none, none, none, cell_text(others.text), none, none, none,
			  cell_int(rest_ns), cell_share(rest_ns, causes.total_ns));
}

static void add_left_out(const struct late_answer *answer, const struct cycle *cycle)
{
	int64_t ns = cycle->end_ns - cycle->woken_ns, deadline_ns = answer->lateness->deadline_ns;
	if (cycle_is_ordinary(cycle) || ns <= deadline_ns)
		return;
	bool exits = cycle->kind == CYCLE_EXIT;
	report_say(answer->rest, exits && ns / LONG_EXIT > deadline_ns ? ITEM_WARNING : ITEM_NOTE,
		   "The %s from %s to its %s are no cycle; only waits for a CPU count there.",
		   TIME_TEXT(ns), MOMENT_TEXT(cycle->woken_ns - answer->view->window.origin_ns),
		   exits ? "exit" : "first rest");
}

/* What the cycles leave out, and would hide a thread that is stuck. */
static void add_blind_spots(const struct late_answer *answer)
{
	const struct lateness *lateness = answer->lateness;
	const struct cycles *cycles = &lateness->cycles;
	const struct view *view = answer->view;
	const struct sched_task *task = view->task;
	if (!lateness->deadline_ns || !cycles->count)
		return;
	const struct cycle *last = &cycles->items[cycles->count - 1];
	add_left_out(answer, cycles->items);
	if (last != cycles->items)
		add_left_out(answer, last);
	const struct sched_step *step = &task->steps[task->step_count - 1];
	int64_t asleep_ns = view->window.last_ns - step->start_ns;
	if (cycles->period_ns && step->state == SCHED_BLOCKED && step->leave != LEAVE_EXIT &&
	    step->start_ns == last->end_ns && asleep_ns > 2 * cycles->period_ns)
		report_warning(
			answer->rest,
			"%s sleeps for the last %s, from %s; the trace cannot tell whether it "
			"is done or stuck",
			view_title(answer->views, view).text, TIME_TEXT(asleep_ns),
			MOMENT_TEXT(step->start_ns - view->window.origin_ns));
}

static void add_caveats(const struct late_answer *answer)
{
	const struct lateness *lateness = answer->lateness;
	const struct cycles *cycles = &lateness->cycles;
	const struct sched_trace *trace = lateness->trace;
	const char *label = answer->view->label;
	struct report *report = answer->rest;
	int64_t period_ns = answer->options.period_ns;
	if (period_ns && cycles->interval_ns &&
	    llabs(cycles->interval_ns - period_ns) > period_ns / 10)
		report_warning(report, "%s is usually woken every %s, not every %s",
			       view_title(answer->views, answer->view).text,
			       TIME_TEXT(cycles->interval_ns), TIME_TEXT(period_ns));
	add_blind_spots(answer);
	if (cycles->unpaced)
		report_note(report,
			    "Nothing sets its pace, so each sleep but an uninterruptible one "
			    "ends a cycle; with period=TIME, waits for threads are followed.");
	if (lateness->late_count && cycles->usual_ran_ns &&
	    cycles->usual_ran_ns < lateness->deadline_ns)
		report_note(report, "Its usual work, %s a cycle, is not among the causes.",
			    TIME_TEXT(cycles->usual_ran_ns));
	if (trace->has_wakeups && !trace->has_flags)
		report_warning(
			report,
			"%s has no flags column, so wakers are not known: no wait is followed, "
			"and each sleep ends a cycle; open the trace.dat, or print it with "
			"\"trace-cmd report -l\"",
			label);
	else if (trace->has_wakeups && !trace->has_waking)
		report_note(report,
			    "%s has no sched_waking events, so a wait for a thread on another CPU "
			    "may pass for a sleep.",
			    label);
	if (lateness->chosen_count && !trace->has_interrupts)
		report_note(report,
			    "%s has no interrupt events, so their time counts for the tasks that "
			    "they interrupted.",
			    label);
}

/* "the late cycles and its start", for the first @count that were chosen. */
static char *name_chosen(const struct lateness *lateness, size_t count)
{
	bool ordinary = false, start = false, exit = false;
	for (size_t i = 0; i < count; i++) {
		ordinary |= cycle_is_ordinary(lateness->chosen[i]);
		start |= lateness->chosen[i]->kind == CYCLE_START;
		exit |= lateness->chosen[i]->kind == CYCLE_EXIT;
	}
	bool late = lateness->late_count && count == lateness->chosen_count;
	STRLIST(parts);
	if (ordinary || !count)
		strlist_add(&parts, late ? "the late cycles" : "the longest cycles");
	if (start)
		strlist_add(&parts, "its start");
	if (exit)
		strlist_add(&parts, "its exit");
	return strlist_join(&parts, " and ");
}

static void add_tables(const struct late_answer *answer, int64_t limit)
{
	const struct lateness *lateness = answer->lateness;
	const struct view *view = answer->view;
	struct report *report = answer->rest;
	struct table *people = report_table(
		report, &(struct table_schema){ "late_causes", cause_columns, FOR_PEOPLE });
	struct table *programs = report_table(
		report, &(struct table_schema){ "late_causes", cause_columns, FOR_PROGRAMS });
	struct table *cycles = report_table(report, &cycle_schema);
	add_causes(answer, people, programs);
	size_t count = limit_rows(lateness->chosen_count, limit);
	add_cycles(answer, count, cycles);

	AUTO_FREE char *side =
		answer->views->count > 1 ? xasprintf("%s: ", view->label) : xstrdup("");
	AUTO_FREE char *all = name_chosen(lateness, lateness->chosen_count);
	AUTO_FREE char *listed = name_chosen(lateness, count);
	table_set_title(people, "%sWhere the time of %s went", side, all);
	table_set_title(cycles, "%s%c%s", side, toupper(*listed), listed + 1);
	table_hide_if_empty(people);
	table_hide_if_empty(cycles);

	const struct cycles *pace = &lateness->cycles;
	TABLE_ADD(report_table(report, &summary_schema), cell_text(view->label),
		  cell_tid(view->task), cell_text(view->task->name),
		  cell_if(pace->period_ns, cell_int(pace->period_ns)),
		  cell_bool(answer->options.period_ns),
		  cell_if(lateness->deadline_ns, cell_int(lateness->deadline_ns)),
		  cell_int(lateness->ordinary_count),
		  cell_if(lateness->deadline_ns && pace->rests, cell_int(lateness->late_count)),
		  cell_if(lateness->ordinary_count, cell_int(lateness->longest_ns)),
		  cell_if(pace->usual_ran_ns, cell_int(pace->usual_ran_ns)));
}

static bool add_answers(const struct views *views, struct lateness_options options, int64_t limit,
			bool draws, struct report *report)
{
	options.longest = MAX(limit, 0);
	AUTO(report) *rest = report_create();
	bool any_late = false;
	FOR_EACH_VIEW(view, views) {
		LATENESS(lateness) = lateness_find(view->sched, view->task, view->window, options);
		struct late_answer answer = { views, view, &lateness, options, report, rest };
		add_verdict(&answer);
		if (draws && lateness.chosen_count)
			sched_cycle_timeline_add(view, &lateness, *lateness.chosen, rest);
		add_tables(&answer, limit);
		add_caveats(&answer);
		any_late |= lateness.late_count > 0;
	}
	report_take(report, rest, ITEMS_ALL);
	return any_late;
}

bool sched_why_late_add(const struct views *views, int64_t period_ns, struct report *report)
{
	return add_answers(views, (struct lateness_options){ period_ns }, DEFAULT_ROWS, true,
			   report);
}

struct error *query_period(const struct query *query, const struct command_option *option,
			   int64_t *ns)
{
	const struct argument *given = query_argument(query, option);
	*ns = given ? given->integer : 0;
	if (given && *ns < 1000)
		return error_new("%s=%s: expected a time of a microsecond or more, such as 16ms",
				 option->name, given->text);
	return NULL;
}

static struct error *run(const struct query *query, struct report *report)
{
	struct views views;
	struct lateness_options options = { 0 };
	TRY(query_period(query, &sched_option_period, &options.period_ns));
	TRY(query_period(query, &option_deadline, &options.deadline_ns));
	TRY(query_task_views(query, &views));
	add_answers(&views, options, query_integer(query, &option_limit, DEFAULT_ROWS), false,
		    report);
	note_missing_wakeups(&views, report);
	return interrupt_check();
}

const struct command sched_why_late_command = {
	.name = "why-late",
	.summary = "a thread's late cycles, with each wait followed to its root",
	.help = "A cycle lasts from when the thread was due to wake until it rests again, and is\n"
		"late if that is longer than the period. A wait for another thread is followed to\n"
		"what that thread did, and so on: to a task or an interrupt that had the CPU, to\n"
		"I/O, or to a sleep. Without a period or a deadline, the n longest cycles are\n"
		"explained; 5 unless n says otherwise. report draws the longest.",
	.options =
		OPTIONS(&sched_option_task, &sched_option_period, &option_deadline, &option_limit),
	.needs = PART_BIT(PART_SCHED),
	.run = run,
	.question = ASKS_CAUSE,
	.check = check_switches,
};
