/*
 * A kernel trace, loaded: for each thread the states it went through, and for each CPU who ran on
 * it and which interrupts came between. Every question about the scheduler is answered from these
 * timelines. Times are nanoseconds on the trace's own clock.
 *
 * What the trace does not tell is SCHED_UNKNOWN, never a guess: the time before a thread's first
 * event, and any stretch in which a CPU lost events.
 */
#pragma once

#include "base/column.h"
#include "base/names.h"
#include "base/strlist.h"
#include "model/gap.h"

#define SCHED_NAME_BYTES 16  /* of a thread, with the NUL */
#define SCHED_LABEL_BYTES 48 /* an interrupt's name is longer */
#define SCHED_MAX_CPUS 8192

enum sched_state {
	SCHED_UNKNOWN,
	SCHED_RUNNING,
	SCHED_WOKEN,	 /* waits for a CPU, after a sleep */
	SCHED_PREEMPTED, /* waits for a CPU, after losing one */
	SCHED_BLOCKED,
	SCHED_STATES
};

/* How a thread left its CPU. */
enum sched_leave {
	LEAVE_RUNNABLE,
	LEAVE_SLEEP,
	LEAVE_DISK, /* an uninterruptible sleep */
	LEAVE_IDLE, /* a kernel thread with nothing to do */
	LEAVE_STOPPED,
	LEAVE_EXIT,
	LEAVE_OTHER,
};

/* The first entries of a trace's tasks stand for what is no thread, and have no steps. Nor have the
 * interrupts, which lie among the threads. */
enum {
	TASK_IDLE,
	TASK_UNKNOWN,
	TASK_INTERRUPT, /* as a waker, where the trace does not tell which */
	FIRST_THREAD
};

/* A state that lasts until the next step, or the end of the trace. */
struct sched_step {
	int64_t start_ns;
	union {
		uint32_t waker;	  /* woken: an index of tasks */
		int32_t priority; /* running: the kernel's, as it took the CPU */
		/* Blocked: for how long its wakeup was under way, from sched_waking on. */
		uint32_t waking_ns;
	};
	uint16_t cpu; /* that it runs on, waits for, or has left */
	uint8_t state;
	uint8_t leave : 3; /* blocked: an enum sched_leave */
	bool io : 1;	   /* an uninterruptible sleep that is known to be for I/O */
	bool born : 1;	   /* a new thread has this id from here on */
	bool migrated : 1; /* the same wait goes on, for another CPU */
	bool doubtful : 1; /* the event that ended it is missing, so its length is unknown */
};

enum interrupt_source {
	NO_INTERRUPT,
	INTERRUPT_TIMER,
	INTERRUPT_DEVICE,
	INTERRUPT_KERNEL, /* its own business, such as a call from another CPU */
};

/* All that had one thread id, or the interrupts of one name. */
struct sched_task {
	int32_t tid;		      /* 0 for idle, and less for the others that are no thread */
	int32_t priority;	      /* the kernel's, as last seen: 120 is ordinary */
	char name[SCHED_LABEL_BYTES]; /* the last one seen */
	uint8_t interrupt;	      /* an enum interrupt_source */
	bool soft;
	int64_t named_ns;
	struct sched_step *steps;
	size_t step_count;
};

/* A stretch in which a handler had the CPU, in the slice of the task that it interrupted. */
struct sched_interrupt {
	int64_t start_ns, end_ns;
	uint32_t task;
	bool resumed; /* after another that interrupted it in turn */
};

/* A CPU's slices follow one another as a thread's steps do. */
struct sched_cpu {
	int64_t *starts_ns;
	uint32_t *tasks;
	size_t slice_count;
	struct column interrupts; /* struct sched_interrupt, in order and apart */
	size_t interrupt_count;
};

struct sched_trace {
	const char *layout; /* for people: "trace.dat 6" */
	char clock[32];	    /* ftrace's name for it; empty if the file does not say */
	bool monotonic;	    /* known to be CLOCK_MONOTONIC */
	bool complete;	    /* the file is not cut short */
	int64_t first_ns, last_ns;
	uint64_t event_count, switch_count;
	/* Without them, the wait for a CPU after a sleep cannot be told from the sleep. */
	bool has_wakeups;
	bool has_waking; /* without it, a wakeup from another CPU looks like an interrupt's */
	bool has_flags;	 /* without them, an interrupt looks like the task that it interrupted */
	bool has_migrations; /* without them, a wait seems to stay on one CPU */
	bool has_interrupts; /* without them, their time is that of the tasks they interrupted */

	struct sched_task *tasks;
	size_t task_count;
	uint32_t *task_slots; /* by id, with open addressing: an index plus one, or 0 */
	size_t task_slot_count;
	struct names interrupt_names;
	struct sched_cpu *cpus;
	size_t cpu_count;

	struct gap *gaps; /* in order, and apart */
	size_t gap_count;
	/* Later than @first_ns where the oldest events of some CPUs are gone without a marker. */
	int64_t whole_from_ns;
	uint64_t loss_count;	  /* how often a CPU lost events */
	uint64_t lost_events;	  /* as far as they were counted */
	bool lost_uncounted;	  /* there were more */
	struct column gpu_events; /* struct gpu_event, in order */
	size_t gpu_event_count;
	struct names gpu_names;
	struct strlist warnings;

	struct column steps, slice_starts, slice_tasks; /* what tasks and CPUs point into */
};

void sched_trace_destroy(struct sched_trace *trace);
DEFINE_AUTO(sched_trace)

/* NULL if the trace has no such thread. */
const struct sched_task *sched_find_task(const struct sched_trace *trace, int32_t tid);

/* For readers: the index of @tid among the tasks, which gain it if it is new. */
uint32_t sched_intern_task(struct sched_trace *trace, int32_t tid);

/* Whether events were lost between the two times. */
bool sched_has_gap(const struct sched_trace *trace, int64_t start_ns, int64_t end_ns);

static inline bool sched_is_thread(const struct sched_task *task)
{
	return task->tid > 0;
}

static inline bool sched_is_waiting(enum sched_state state)
{
	return state == SCHED_WOKEN || state == SCHED_PREEMPTED;
}
