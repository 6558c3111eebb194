/* What a thread's time went to, in words. */
#pragma once

#include "measures/sched/lateness.h"

/* The cells of a row of late_causes. Free @via. */
struct cause_words {
	const char *kind; /* "task", "irq", "sleep" or "unknown" */
	const char *name;
	const struct sched_task *task; /* the one that @name is of, or NULL */
	const char *state;	       /* what it did: "held the CPU" */
	char *via;		       /* the threads between: "cache -> flusher" */
};
struct cause_words cause_words(const struct sched_trace *trace, const struct late_cause *cause);

/*
 * What a thread of @cause, one of @causes, did, to follow its name in a sentence: "waited 237 ms
 * for logger, which medium had preempted for 221 ms". @from is 0 or 1, its place in the chain. The
 * caller frees it.
 */
char *cause_describe(const struct late_causes *causes, const struct late_cause *cause, size_t from);
