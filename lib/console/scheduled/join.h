/*
 * Spans together with the scheduler trace of the same run: the program says what a thread was at,
 * and the kernel whether it had a CPU meanwhile.
 */
#pragma once

#include "console/spans/commands.h"
#include "measures/sched/states.h"

extern const struct command split_spans_command;
extern const struct command *const joined_commands[]; /* up to a NULL */

/* Whether both kinds of trace are open. */
bool joins_scheduler(const struct workspace *workspace);

/* Runs any command. Where both kinds of trace are open, three of the spans' draw on both. */
MUST_CHECK struct error *run_joined(const struct command *command, const struct query *query,
				    struct report *report);

/* The scheduler trace of operand @side. Fails unless it is on the clock and board of the spans. */
MUST_CHECK struct error *query_scheduler(const struct query *query, int side,
					 const struct sched_trace **sched);

/* NULL for a track that is no thread, or one that the kernel trace lacks. */
const struct sched_task *task_of_track(const struct sched_trace *sched,
				       const struct span_track *track);

/* Adds what @task did from the start of @stretch to its end. */
void split_stretch(const struct sched_trace *sched, const struct sched_task *task,
		   const struct span *stretch, int64_t parts_ns[SPAN_PARTS]);
