/* One Chrome trace, to which each part of a run adds its tracks. */
#pragma once

#include "base/names.h"
#include "report/chrome_trace.h"
#include "report/report.h"

struct export
{
	struct chrome_trace *out;
	int64_t frames, cpu_spans, state_spans, gpu_spans, spans, instants, flows, counter_samples;
	int64_t interrupt_spans;

	/* The threads that the parts so far ran on, to which the scheduler's tracks keep. */
	struct names threads; /* each name is the bytes of an int32_t */

	const char *placement; /* how times were placed, if not as they were measured */
	const char *advice;    /* from the leading part, if an export of nothing is a failure */
	struct report *remarks;
};

void export_add_thread(struct export *export, int64_t tid);
int32_t export_thread(const struct export *export, size_t index);
