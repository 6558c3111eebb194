/* The times of spans, by name. A view has the spans that start within its window, each of them
 * whole. */
#pragma once

#include "model/summary.h"
#include "model/view.h"
#include "model/window.h"
#include "stats/duration_stats.h"

struct span_total {
	struct duration_stats times;
	int64_t self_ns;
};

/* One for each name of the trace, over the spans of the tracks that @wanted marks, or of all if it
 * is NULL. The caller frees them. */
struct span_total *span_totals(const struct view *view, bool async, const bool *wanted);

/* Self time by name, which counts no moment of a track twice. */
void span_breakdown(const struct view *view, struct breakdown *breakdown);
