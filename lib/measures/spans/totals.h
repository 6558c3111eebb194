/* The times of spans, by name. */
#pragma once

#include "model/spans.h"
#include "model/summary.h"
#include "model/window.h"
#include "stats/duration_stats.h"

/* The spans that start within the window, each of them whole. */
struct span_view {
	const struct span_trace *trace;
	const char *label;
	struct window window;
};

struct span_total {
	struct duration_stats times;
	int64_t self_ns;
};

/* One for each name of the trace, over the spans of the tracks that @wanted marks, or of all if it
 * is NULL. The caller frees them. */
struct span_total *span_totals(const struct span_view *view, bool async, const bool *wanted);

/* Self time by name, which counts no moment of a track twice. */
void span_breakdown(const struct span_view *view, struct breakdown *breakdown);

void span_summarise(const struct span_trace *trace, struct summary *summary);
