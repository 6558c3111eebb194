#include "console/sched/late_words.h"

#include "console/sched/commands.h"

static const struct wording {
	const char *kind, *state;
	const char *name;	    /* NULL for that of the task at the root */
	const char *before, *after; /* the time, in a sentence */
} wordings[ROOT_KINDS] = {
	[ROOT_RAN] = { "task", "ran", NULL, "ran for", "" },
	[ROOT_CPU_HELD] = { "task", "held the CPU", NULL, "waited", " for a CPU that " },
	[ROOT_INTERRUPT] = { "irq", "held the CPU", NULL, "lost", " to " },
	[ROOT_SLEPT] = { "sleep", "slept", NULL, "slept for", "" },
	[ROOT_IO] = { "sleep", "uninterruptible wait", "I/O", "waited", " for I/O" },
	[ROOT_UNINTERRUPTIBLE] = { "sleep", "uninterruptible wait", NULL, "spent",
				   " in an uninterruptible wait, for I/O or in a driver" },
	[ROOT_STOPPED] = { "sleep", "was stopped", NULL, "was stopped for", "" },
	[ROOT_CPU_IDLE] = { "unknown", "the CPU ran nothing", "(idle)", "waited",
			    " for a CPU that ran nothing, as it was waking up or the thread was throttled" },
	[ROOT_WOKEN_LATE] = { "unknown", "woken late", "(unknown)", "was woken",
			      " late, and the trace does not say why: it may have asked to sleep "
			      "longer, or interrupts were off, or a virtual machine stood still" },
	[ROOT_UNKNOWN] = { "unknown", "not in the trace", "(unknown)", "spent",
			   " in a way that the trace does not show" },
};

struct cause_words cause_words(const struct sched_trace *trace, const struct late_cause *cause)
{
	const struct root *root = &cause->longest;
	const struct wording *wording = &wordings[root->kind];
	const struct sched_task *task = wording->name ? NULL : &trace->tasks[root_task(root)];
	size_t between = root->chain.length - (task && !root_is_holder(root));
	STRBUF(via);
	for (size_t i = 1; i < between; i++)
		strbuf_addf(&via, "%s%s", i > 1 ? " -> " : "",
			    trace->tasks[root->chain.threads[i]].name);
	return (struct cause_words){ wording->kind, task ? task->name : wording->name, task,
				     wording->state, strbuf_take(&via) };
}

/* All that the first thread waited for the second. */
static int64_t time_waited(const struct late_causes *causes, const struct wait_chain *chain)
{
	const struct sched_task *tasks = causes->trace->tasks;
	int64_t ns = 0;
	for (size_t i = 0; i < causes->count; i++) {
		const struct wait_chain *other = &causes->items[i].longest.chain;
		if (other->length > 1 &&
		    !strcmp(tasks[other->threads[1]].name, tasks[chain->threads[1]].name))
			ns += causes->items[i].ns;
	}
	return ns;
}

char *cause_describe(const struct late_causes *causes, const struct late_cause *cause, size_t from)
{
	const struct root *root = &cause->longest;
	const struct wait_chain *chain = &root->chain;
	const struct sched_task *tasks = causes->trace->tasks, *other = &tasks[root->other];
	const struct wording *wording = &wordings[root->kind];
	STRBUF(text);
	if (chain->length > 1 && !from)
		strbuf_addf(&text, "waited %s for %s, which ",
			    TIME_TEXT(time_waited(causes, chain)), tasks[chain->threads[1]].name);
	for (size_t i = 2; i < chain->length; i++)
		strbuf_addf(&text, "waited for %s, which ", tasks[chain->threads[i]].name);

	if (root->kind == ROOT_CPU_HELD && root->waiting == SCHED_PREEMPTED &&
	    chain->length > from + 1) {
		strbuf_addf(&text, "%s had preempted for %s", other->name, TIME_TEXT(cause->ns));
	} else {
		strbuf_addf(&text, "%s %s%s", wording->before, TIME_TEXT(cause->ns),
			    wording->after);
		if (root->kind == ROOT_CPU_HELD)
			strbuf_addf(&text, "%s held", other->name);
		else if (root->kind == ROOT_INTERRUPT)
			strbuf_adds(&text, task_title(other).text);
		else if (other->interrupt && root->kind != ROOT_WOKEN_LATE)
			strbuf_addf(&text, ", until %s", task_title(other).text);
	}
	if (root_is_inversion(causes->trace, root))
		strbuf_addf(&text, ": a priority inversion, as both rank below %s",
			    tasks[chain->threads[0]].name);
	return strbuf_take(&text);
}
