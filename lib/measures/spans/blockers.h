/*
 * Who kept a span blocked. The scheduler trace of the same run says which thread ended each sleep
 * of the span's thread, and the program's own trace says which span that thread was in meanwhile.
 */
#pragma once

#include "measures/sched/lateness.h"
#include "model/spans.h"

#define NO_SPAN_NAME UINT32_MAX

/* The sleeps within spans of one name that one thread ended, from within spans of one name. */
struct blocker {
	uint32_t stage;		   /* a name of the span trace */
	uint32_t thread;	   /* an index of tasks; TASK_UNKNOWN if no thread did */
	uint32_t span;		   /* a name, or NO_SPAN_NAME outside any */
	struct late_causes causes; /* what that thread did; they hold the time */
};

/* Set the two traces, and leave the rest zero. */
struct blockers {
	const struct span_trace *spans;
	const struct sched_trace *sched;
	struct blocker *items;
	size_t count;

	struct names keys;
	struct root_hints hints;
	uint32_t stage;
};

#define BLOCKERS(name, ...) CLEANUP(blockers_deinit) struct blockers name = { __VA_ARGS__ }
void blockers_deinit(struct blockers *blockers);

/* Adds the sleeps of @task from the start of @stretch to its end. */
void blockers_add(struct blockers *blockers, const struct sched_task *task,
		  const struct span *stretch);

/* The longest first, and so the causes of each. Nothing may be added afterwards. */
void blockers_sort(struct blockers *blockers);
