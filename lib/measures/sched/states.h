/*
 * What a thread did during a stretch of time, and who had the CPU that it waited for. Each question
 * costs a binary search and the steps within the stretch, so it may be asked of many short ones.
 */
#pragma once

#include "model/sched.h"

/* A part of a timeline, cut to the stretch that was asked for. */
struct sched_piece {
	int64_t start_ns, end_ns;
	enum sched_state state;
	const struct sched_step *step; /* NULL outside the thread's steps */
};

/* Covers the stretch without a hole. A NULL @task is unknown throughout. */
struct sched_walk {
	const struct sched_trace *trace;
	const struct sched_task *task;
	size_t next_step;
	int64_t at_ns, end_ns;
};
struct sched_walk sched_walk(const struct sched_trace *trace, const struct sched_task *task,
			     int64_t start_ns, int64_t end_ns);
bool sched_walk_next(struct sched_walk *walk, struct sched_piece *piece);

/* They sum to the length of the stretch. */
struct sched_times {
	int64_t ns[SCHED_STATES];
};
struct sched_times sched_task_times(const struct sched_trace *trace, const struct sched_task *task,
				    int64_t start_ns, int64_t end_ns);

struct sched_share {
	uint32_t task; /* an index of the trace's tasks */
	int64_t count, ns;
};

/* Time by task, for one trace. A zeroed struct is empty. */
struct sched_shares {
	struct sched_share *items;
	size_t count;
	uint32_t *places; /* for each task, its place among the items plus one, or 0 */
};
#define SCHED_SHARES(name) CLEANUP(sched_shares_deinit) struct sched_shares name = { 0 }
void sched_shares_deinit(struct sched_shares *shares);
void sched_shares_clear(struct sched_shares *shares);
void sched_shares_add(struct sched_shares *shares, const struct sched_trace *trace, uint32_t task,
		      int64_t ns);

/* The longest first. More may be added afterwards. */
void sched_shares_sort(struct sched_shares *shares);

/* Who had a CPU for a while: an interrupt, or between those the task whose slice it was. */
struct sched_hold {
	int64_t start_ns, end_ns;
	uint32_t task;
	bool resumed; /* the walk has given a part of the same slice or handler before */
};

/* Covers the stretch without a hole. */
struct hold_walk {
	const struct sched_cpu *cpu;
	size_t next_slice, next_interrupt;
	int64_t at_ns, end_ns;
	bool slice_given;
};
struct hold_walk hold_walk(const struct sched_cpu *cpu, int64_t start_ns, int64_t end_ns);
bool hold_walk_next(struct hold_walk *walk, struct sched_hold *hold);

/* Adds who had @cpu, with the interrupts apart from the tasks. */
void sched_add_holds(const struct sched_trace *trace, size_t cpu, int64_t start_ns, int64_t end_ns,
		     struct sched_shares *holders);

/* Adds who ran on @cpu, interrupted or not. */
void sched_add_slices(const struct sched_trace *trace, size_t cpu, int64_t start_ns, int64_t end_ns,
		      struct sched_shares *holders);

/*
 * Adds who had the CPU that @task waited for, whenever it did within the stretch: in all,
 * its time woken or preempted. TASK_IDLE is a CPU that was still waking up.
 */
void sched_add_holders(const struct sched_trace *trace, const struct sched_task *task,
		       int64_t start_ns, int64_t end_ns, struct sched_shares *holders);

/* How many of the steps or slices start at or before @ns. */
size_t sched_steps_until(const struct sched_task *task, int64_t ns);
size_t sched_slices_until(const struct sched_cpu *cpu, int64_t ns);

/* How many of the interrupts end at or before @ns. */
size_t sched_interrupts_before(const struct sched_cpu *cpu, int64_t ns);

static inline const struct sched_interrupt *sched_interrupt_at(const struct sched_cpu *cpu,
							       size_t index)
{
	return (const struct sched_interrupt *)cpu->interrupts.data + index;
}

/* "running", "woken", "preempted", "sleeping", "uninterruptible", "I/O wait", ... */
const char *sched_piece_name(const struct sched_piece *piece);

/* What to tell a reader who finds TASK_IDLE among those that held a CPU. */
#define IDLE_HOLDER_NOTE                                                                           \
	"(idle) is a CPU that had no other task, and was still waking up or handling interrupts."
