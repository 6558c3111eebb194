/*
 * Spans and counters that programs write to trace_marker, in the shapes of Android's atrace:
 *
 *	B|PID|NAME		begins a span of the writing thread; E or E|PID ends its innermost
 *	S|PID|NAME|COOKIE	begins an async span, and F|PID|NAME|COOKIE ends it
 *	C|PID|NAME|VALUE	a counter
 *	I|PID|NAME		an instant
 *
 * They are kept until the trace is read, since only then are its gaps and names known.
 */
#pragma once

#include "model/sched.h"

struct span_builder;

struct markers {
	struct column rows;
	size_t count;
	struct names names;
};
void markers_deinit(struct markers *markers);

/* Whether a marker's text begins in one of those ways, or in a kindred one. */
static inline bool marker_is_shaped(const char *text, size_t length)
{
	if (length < 3)
		return length && *text == 'E' && (length == 1 || text[1] == '|' || text[1] == ' ');
	return text[1] == '|' && *text >= 'A' && *text <= 'Z' && text[2] >= '0' && text[2] <= '9';
}

/* @text is shaped, has no line end, and need not end in a NUL. */
MUST_CHECK struct error *markers_add(struct markers *markers, int64_t ns, int32_t tid,
				     const char *text, size_t length);

void markers_build(const struct markers *markers, const struct sched_trace *trace,
		   struct span_builder *builder);
