/* The times of spans, by name. */
#pragma once

#include "formats/spans/trace.h"
#include "formats/summary.h"
#include "formats/time_range.h"

/* The spans that start within the window, each of them whole. */
struct span_view {
	const struct span_trace *trace;
	const char *label;
	struct window window;
};

struct spread {
	int64_t count, total_ns;
	int64_t min_ns, p50_ns, p95_ns, p99_ns, max_ns;
};

/* Reorders the samples, whose sum must fit. */
struct spread spread_of(int64_t *samples_ns, size_t count);

/* Rounded; there must be a sample. */
static inline int64_t spread_mean(const struct spread *spread)
{
	return (spread->total_ns + spread->count / 2) / spread->count;
}

struct span_total {
	struct spread times;
	int64_t self_ns;
};

/* One for each name of the trace, over the spans of the tracks that @wanted marks, or of all if it
 * is NULL. The caller frees them. */
struct span_total *span_totals(const struct span_view *view, bool async, const bool *wanted);

/* Self time by name, which counts no moment of a track twice. */
void span_breakdown(const struct span_view *view, struct breakdown *breakdown);

void span_summarise(const struct span_trace *trace, struct summary *summary);
