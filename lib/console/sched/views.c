#include "console/sched/commands.h"

#define MAX_LISTED_IDS 64

const struct command_option sched_option_task = {
	.name = "task",
	.type = OPTION_NAME,
	.argument = "PID|NAME",
	.help = "the thread, as show-tasks lists it; for two traces PID,PID",
	.positional = true,
	.required = true,
	.alias = "thread",
};
const struct command_option sched_option_any_task = {
	.name = "task",
	.type = OPTION_NAME,
	.argument = "PID|NAME",
	.help = "the thread to look at more closely",
	.alias = "thread",
};
const struct command_option sched_option_metric = {
	.name = "metric",
	.type = OPTION_CHOICE,
	.help = "only this metric",
	.choices = sched_metric_keys,
};

struct error *check_switches(const struct view *view)
{
	if (has_switches(view))
		return NULL;
	return error_new("%s has no scheduler events, only those for show-gpu; "
			 "record sched:sched_switch and sched:sched_wakeup too",
			 view->label);
}

/* "116", or the side's own of "116,198". */
static bool parse_id(const char *wanted, int side, int64_t *id)
{
	AUTO_FREE char *first = xstrndup(wanted, strcspn(wanted, ","));
	const char *second = wanted[strlen(first)] ? wanted + strlen(first) + 1 : first;
	int64_t ids[2];
	if (!text_to_int(first, &ids[0]) || !text_to_int(second, &ids[1]))
		return false;
	*id = ids[side];
	return true;
}

static struct error *unknown_name(const struct view *view, const char *wanted)
{
	struct suggestion near = { .word = wanted };
	const char *partial = NULL;
	for (size_t i = FIRST_THREAD; i < view->sched->task_count; i++) {
		const struct sched_task *task = &view->sched->tasks[i];
		if (!task->step_count)
			continue;
		suggestion_offer(&near, task->name);
		if (!partial && strcasestr(task->name, wanted))
			partial = task->name;
	}
	if (near.best || partial)
		return error_new("%s has no task named \"%s\"; did you mean \"%s\"?", view->label,
				 wanted, text_or(partial, near.best));
	return error_new("%s has no task named \"%s\"; show-tasks lists them by their last names",
			 view->label, wanted);
}

static int by_id(const void *a, const void *b)
{
	int32_t left = (*(const struct sched_task *const *)a)->tid;
	int32_t right = (*(const struct sched_task *const *)b)->tid;
	return (left > right) - (left < right);
}

struct error *task_list_find(const struct views *views, const struct view *view, const char *wanted,
			     struct task_list *list)
{
	const struct sched_trace *trace = view->sched;
	int64_t id;
	bool is_id = parse_id(wanted, view->side, &id);
	const struct sched_task *task =
		is_id && id > 0 && id <= INT32_MAX ? sched_find_task(trace, (int32_t)id) : NULL;
	if (task)
		*ARRAY_PUSH(list->items, list->count) = task;
	/* The kernel keeps only the start of a longer name. */
	for (size_t i = FIRST_THREAD; i < trace->task_count && !task; i++) {
		if (sched_is_thread(&trace->tasks[i]) &&
		    !strncmp(trace->tasks[i].name, wanted, SCHED_NAME_BYTES - 1))
			*ARRAY_PUSH(list->items, list->count) = &trace->tasks[i];
	}
	if (list->count) {
		qsort(list->items, list->count, sizeof(*list->items), by_id);
		return NULL;
	}
	if (!is_id)
		return unknown_name(view, wanted);
	if (!id)
		return error_new(
			"0 is the id of every CPU's idle task, which has no latency; show-tasks lists the others");
	return error_new("%s has no task with the id %" PRId64 "; %s", view->label, id,
			 views->count == 2 ? "give a name, an id for each trace (task=116,198), or "
					     "p1 or p2"
					   : "show-tasks lists them");
}

char *task_list_describe(const struct task_list *list, const struct view *view)
{
	STRBUF(text);
	strbuf_addf(&text, "%zu threads in %s are named \"%s\":", list->count, view->label,
		    list->items[0]->name);
	for (size_t i = 0; i < MIN(list->count, MAX_LISTED_IDS); i++)
		strbuf_addf(&text, "%s %" PRId32, i ? "," : "", list->items[i]->tid);
	strbuf_adds(&text, list->count > MAX_LISTED_IDS ? ", ..." : "");
	return strbuf_take(&text);
}

static struct error *choose(const struct views *views, struct view *view, const char *wanted)
{
	struct task_list list = { 0 };
	struct error *err = task_list_find(views, view, wanted, &list);
	if (list.count > 1) {
		AUTO_FREE char *ids = task_list_describe(&list, view);
		err = error_new("%s; give one of the ids", ids);
	}
	view->task = list.count == 1 ? list.items[0] : NULL;
	free(list.items);
	return err;
}

static struct error *choose_task(struct views *views, const char *wanted)
{
	for (size_t i = 0; i < views->count; i++) {
		TRY(check_switches(&views->items[i]));
		TRY(choose(views, &views->items[i], wanted));
	}
	return NULL;
}

struct error *query_task_views(const struct query *query, struct views *views)
{
	*views = query->views;
	const char *wanted = query_text(query, &sched_option_task,
					query_text(query, &sched_option_any_task, NULL));
	return wanted ? choose_task(views, wanted) : NULL;
}

bool views_choose_for_page(struct views *views)
{
	const struct sched_task *task = most_delayed_task(&views->items[views->count - 1]);
	if (task && views->count == 1) {
		views->items->task = task;
		return true;
	}
	struct views trial = *views;
	AUTO(error) *err = task ? choose_task(&trial, task->name) : NULL;
	if (task && !err)
		*views = trial;
	return views->items->task;
}

const struct sched_task *most_delayed_task(const struct view *view)
{
	const struct sched_trace *trace = view->sched;
	const struct sched_task *most = NULL;
	int64_t most_ns = 0;
	for (size_t i = FIRST_THREAD; i < trace->task_count; i++) {
		struct sched_times times = sched_task_times(
			trace, &trace->tasks[i], view->window.first_ns, view->window.last_ns);
		int64_t ns = times.ns[trace->has_wakeups ? SCHED_WOKEN : SCHED_PREEMPTED];
		if (ns > most_ns) {
			most_ns = ns;
			most = &trace->tasks[i];
		}
	}
	return most;
}

struct task_title task_title(const struct sched_task *task)
{
	struct task_title title;
	if (task->tid > 0)
		snprintf(title.text, sizeof(title.text), "%s (%" PRId32 ")", task->name, task->tid);
	else
		snprintf(title.text, sizeof(title.text), "%s%s",
			 task->interrupt && !task->soft ? "interrupt " : "", task->name);
	return title;
}

struct task_title view_title(const struct views *views, const struct view *view)
{
	struct task_title title = task_title(view->task);
	size_t length = strlen(title.text);
	if (views->count > 1)
		snprintf(title.text + length, sizeof(title.text) - length, " in %s", view->label);
	return title;
}

void note_missing_wakeups(const struct views *views, struct report *report)
{
	FOR_EACH_VIEW(view, views) {
		if (!view->sched->has_wakeups)
			report_note(report,
				    "%s has no sched_wakeup events, so a wait after a sleep counts "
				    "as sleep, and wakeup latency and activations are not known.",
				    view->label);
	}
}
