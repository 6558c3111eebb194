/*
 * What stands before the event in a line of a kernel trace:
 *
 *	NAME-TID [(TGID)] [CPU] [FLAGS] SECONDS: [(+NS)]	tracefs, trace-cmd report
 *	NAME [PID/]TID [CPU] SECONDS: [PERIOD] SYSTEM:		perf script
 *	NAME-TID CPUFLAGS MICROSECONDSus:			options/latency-format
 *	NAME-TID CPUFLAGS SECONDS: [(+NS)]			trace-cmd report -l
 *	SECONDS | CPU) [NAME-TID |] [FLAGS |] [DURATION |]	function_graph; events are comments
 *
 * Names and marker text may hold anything, so the head is found from the left.
 */
#pragma once

#include "formats/ftrace/text_cursor.h"
#include "formats/ftrace/text_line.h"

/* In place of a head's time. */
enum {
	TIME_IS_A_COUNT = -1, /* from a clock such as "counter" */
	TIME_IS_TOO_LATE = -2,
	TIME_IS_MISSING = -3,
};

/*
 * Sets the head and has_flags of @line, and narrows @cursor from the whole line to its event. A CPU
 * past the limit is given as SCHED_MAX_CPUS. False if the line has no layout's head.
 */
bool text_head_take(struct text_cursor *cursor, struct text_line *line);
