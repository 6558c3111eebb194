/*
 * The cycles of a thread. A trace does not say why a thread sleeps, but whatever paces it ends most
 * of its long sleeps: a timer, a device, or the thread that feeds it. Those sleeps are its rests,
 * and a cycle lasts from when one should have ended to the start of the next. Any other sleep is a
 * wait within the cycle. docs/metrics.md has the rules.
 */
#pragma once

#include "model/sched.h"
#include "model/window.h"

enum cycle_kind {
	CYCLE_WHOLE,
	CYCLE_CUT,   /* by an end of the trace or by lost events, so it took at least so long */
	CYCLE_START, /* these two do other work, and only their waits for a CPU count */
	CYCLE_EXIT,
};

struct cycle {
	int64_t due_ns, woken_ns, end_ns;
	int64_t took_ns; /* from @due_ns to @end_ns; of a start or exit, the waits that count */
	int64_t ran_ns, blocked_ns;
	const struct sched_step *rest; /* before it; may be NULL */
	enum cycle_kind kind;
	bool after_pause; /* it is on time only because its rest may have been meant to be longer */
};

static inline bool cycle_is_ordinary(const struct cycle *cycle)
{
	return cycle->kind <= CYCLE_CUT;
}

struct cycles {
	struct cycle *items; /* in order */
	size_t count;
	bool rests;	      /* else all that the thread does is one cycle */
	int64_t interval_ns;  /* what is usual from one cycle to the next; 0 if there are too few */
	int64_t period_ns;    /* as given; else the interval if the thread keeps to it, or 0 */
	int64_t usual_ran_ns; /* the median; 0 if there are too few */
	bool timed;	      /* a timer paces it, or an interrupt that the trace does not name */
	bool unpaced; /* it keeps no period and has no usual waker, so any sleep may be a rest */
};

#define CYCLES(name) CLEANUP(cycles_deinit) struct cycles name
void cycles_deinit(struct cycles *cycles);

struct cycle_options {
	int64_t period_ns; /* 0 if it is not known */
	/* Whether a wakeup after the period is late for whatever reason. Else the thread may pause,
	 * and only the time for which something held a wakeup up counts. */
	bool strict;
	bool misses_only; /* a cycle that is well within its period needs no due time */
};

/* Those that overlap @window. The thread's pace is learnt from the whole trace. */
struct cycles cycles_find(const struct sched_trace *trace, const struct sched_task *task,
			  struct window window, struct cycle_options options);
