/*
 * What a thread's time went to, in the end. A thread that is blocked waits for the one that wakes
 * it, so that stretch is the waker's time: running, waiting for a CPU, or blocked in its turn. Each
 * moment thus has one chain of threads and one root.
 */
#pragma once

#include "measures/sched/states.h"

#define CHAIN_MAX_THREADS 12

/* What the last thread of the chain did. */
enum root_kind {
	ROOT_RAN,
	ROOT_CPU_HELD,	/* it waited for a CPU that a task had */
	ROOT_INTERRUPT, /* an interrupt had the CPU that it ran on or needed */
	ROOT_SLEPT,
	ROOT_IO,
	ROOT_UNINTERRUPTIBLE, /* with no sign that it was for I/O */
	ROOT_STOPPED,
	ROOT_CPU_IDLE,	 /* it waited for a CPU that ran nothing */
	ROOT_WOKEN_LATE, /* its wakeup was due, or under way */
	ROOT_UNKNOWN,
	ROOT_KINDS
};

/* Indexes of tasks. The first is the one asked about, and each waits for the next. */
struct wait_chain {
	uint32_t length;
	uint32_t threads[CHAIN_MAX_THREADS];
};

struct root {
	int64_t start_ns, end_ns;
	enum root_kind kind;
	uint32_t other;		  /* who had the CPU, or what ended the sleep; else TASK_UNKNOWN */
	enum sched_state waiting; /* how it waited for a CPU; else SCHED_UNKNOWN */
	struct wait_chain chain;
};

/* Where the last searches of threads and CPUs ended. Any values are right, and near ones quick. */
#define ROOT_HINTS 32
struct root_hints {
	size_t steps[ROOT_HINTS], slices[ROOT_HINTS], interrupts[ROOT_HINTS];
};

/* Gets the roots in the order of their times. They cover the stretch without a hole. */
struct root_visitor {
	void (*visit)(void *context, const struct root *root);
	void *context;
	struct root_hints *hints;
};

void roots_visit(const struct sched_trace *trace, const struct sched_task *task, int64_t start_ns,
		 int64_t end_ns, struct root_visitor visitor);

/* The same from @due_ns to the end of @sleep, a step of @task that should have been over then. */
void roots_visit_overdue(const struct sched_trace *trace, const struct sched_task *task,
			 const struct sched_step *sleep, int64_t due_ns,
			 struct root_visitor visitor);

/* Since when, from @due_ns on, interrupts were in the way of the one that ended @sleep. */
int64_t wakeup_held_up_since(const struct sched_trace *trace, const struct sched_step *sleep,
			     int64_t due_ns);

/* Who ended @sleep, a step that is not its thread's last. TASK_UNKNOWN if the trace cannot tell. */
static inline uint32_t sleep_waker(const struct sched_trace *trace, const struct sched_step *sleep)
{
	return sleep[1].state == SCHED_WOKEN && trace->has_flags ? sleep[1].waker : TASK_UNKNOWN;
}

/* Whether the first thread waits for one of lower priority, which another such keeps off the CPU.
 */
bool root_is_inversion(const struct sched_trace *trace, const struct root *root);
