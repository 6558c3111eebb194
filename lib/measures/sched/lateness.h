/* Which cycles of a thread were late, and what their time went to. */
#pragma once

#include "measures/sched/cycles.h"
#include "measures/sched/roots.h"

struct lateness_options {
	int64_t period_ns;   /* 0 if it is not known */
	int64_t deadline_ns; /* from when a cycle is due; 0 for the period */
	size_t longest;	     /* how many cycles to choose where neither is given; 0 for all */
};

struct lateness {
	const struct sched_trace *trace;
	const struct sched_task *task;
	struct cycles cycles;
	int64_t deadline_ns;				/* 0 if there is none, given or found */
	size_t ordinary_count, late_count, pause_count; /* without starts and exits */
	int64_t longest_ns;				/* of those */
	/* Those to explain, the longest first: the late ones, or the longest. */
	const struct cycle **chosen;
	size_t chosen_count;
};

#define LATENESS(name) CLEANUP(lateness_deinit) struct lateness name
struct lateness lateness_find(const struct sched_trace *trace, const struct sched_task *task,
			      struct window window, struct lateness_options options);
void lateness_deinit(struct lateness *lateness);

static inline bool cycle_is_late(const struct lateness *lateness, const struct cycle *cycle)
{
	return lateness->deadline_ns && cycle->took_ns > lateness->deadline_ns;
}

/* The roots of all that counts for the time that @cycle took. */
void cycle_visit(const struct lateness *lateness, const struct cycle *cycle,
		 struct root_visitor visitor);

/* How much of its own running in @cycle is the thread's usual work, and so no cause of lateness. */
int64_t cycle_usual_work(const struct lateness *lateness, const struct cycle *cycle);

/* The roots of one kind whose chains and holders have the same names. */
struct late_cause {
	struct root longest;
	int64_t ns;
	int64_t cycles;
	uint64_t last_round;
	bool pooled; /* several threads of one name are at its root */
};

/* Set @trace, and leave the rest zero. */
struct late_causes {
	const struct sched_trace *trace;
	struct late_cause *items;
	size_t count;
	int64_t total_ns;

	int64_t usual_ns; /* of the first thread's own running, that is still to be passed over */
	uint64_t round;
	struct root_hints hints;
	struct names keys, names;
	uint32_t *name_ids; /* by task, plus one; 0 until it is needed */
};

#define LATE_CAUSES(name, of) CLEANUP(late_causes_deinit) struct late_causes name = { of }
void late_causes_deinit(struct late_causes *causes);
void late_causes_clear(struct late_causes *causes);
void late_causes_add(struct late_causes *causes, const struct root *root);
void late_causes_add_cycle(struct late_causes *causes, const struct lateness *lateness,
			   const struct cycle *cycle);

/* The largest first. Nothing may be added until they are cleared. */
void late_causes_sort(struct late_causes *causes);

/* Whether the task that had the CPU is at the root, rather than the last thread of the chain. */
static inline bool root_is_holder(const struct root *root)
{
	return root->kind == ROOT_CPU_HELD || root->kind == ROOT_INTERRUPT;
}

static inline uint32_t root_task(const struct root *root)
{
	return root_is_holder(root) ? root->other : root->chain.threads[root->chain.length - 1];
}
