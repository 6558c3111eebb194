/*
 * Parts of one run, set side by side. Two share a time axis if one file gave both, or if both are
 * on the board's CLOCK_MONOTONIC. Beside the scheduler's trace, whatever ran on threads says what
 * each was at, and the kernel whether it had a CPU meanwhile.
 */
#pragma once

#include "console/part.h"
#include "measures/sched/states.h"

bool parts_share_axis(const struct operand *operand, enum part_kind one, enum part_kind other);

/* The view of part @kind that goes with @own. Fails, and says why, unless they share an axis. */
MUST_CHECK struct error *query_join(const struct query *query, const struct view *own,
				    enum part_kind kind, struct view *other);

/* The work of a view as spans on threads, and the scheduler's trace of the same. */
struct join {
	struct view spans;
	const struct sched_trace *sched; /* NULL unless they fit */
	struct span_trace *made;
};

#define JOIN(name) CLEANUP(join_deinit) struct join name = { 0 }
void join_deinit(struct join *join);

/* Whether the operand of @view has a scheduler's trace at all. */
bool has_scheduler(const struct query *query, const struct view *view);
/* For a view of a part that ran on threads. Fails unless the two are of one clock, board and run.
 */
MUST_CHECK struct error *join_scheduler(const struct query *query, const struct view *view,
					struct join *join);
/* The same where there may be none. If one does not fit, warns in @report, unless that is NULL. */
bool join_scheduler_if_any(const struct query *query, const struct view *view, struct join *join,
			   struct report *report);

/* NULL for a track that is no thread, or one that the kernel trace lacks. */
const struct sched_task *join_task(const struct join *join, uint32_t track);

/* What a thread did within a span. The last is what is not known. */
enum {
	SPLIT_RUNNING,
	SPLIT_WAITING,
	SPLIT_BLOCKED,
	SPLIT_UNKNOWN,
	SPAN_SPLITS
};
extern const int split_of_state[SCHED_STATES];

/* Adds what the thread of @stretch did from its start to its end. */
void join_split(const struct join *join, const struct span *stretch,
		int64_t splits_ns[SPAN_SPLITS]);
