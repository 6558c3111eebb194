/* A profile as Chrome trace events: a track of frames, one of CPU calls and one of GPU work. */
#pragma once

#include "measures/gl/view.h"
#include "report/chrome_trace.h"

struct apitrace_timeline {
	size_t cpu_spans, gpu_spans;
	size_t negative; /* durations that no span can have, and that were left out */
	size_t restarts; /* how often the clock began again; what follows was moved later */
};

/* How the times were placed, if not simply as they were measured; else NULL. */
const char *apitrace_timeline_note(const struct apitrace_profile *profile);

/* Stops early if the trace has failed. */
struct apitrace_timeline apitrace_timeline_write(const struct call_view *view,
						 struct chrome_trace *trace);
