/* The order of each track's spans, which lies inside which, and so their self times. */
#include "model/span_builder/builder.h"

#include "base/parallel.h"
#include "stats/order.h"

struct nesting {
	struct span_trace *trace;
	uint32_t *parents;
};

static void group_by_track(struct span_trace *trace)
{
	trace->order = xcalloc(trace->span_count + 1, sizeof(*trace->order));
	for (size_t i = 0; i < trace->span_count; i++)
		trace->tracks[span_at(trace, i)->track].end++;
	for (size_t i = 0, begin = 0; i < trace->track_count; i++) {
		size_t count = trace->tracks[i].end;
		trace->tracks[i].begin = trace->tracks[i].end = begin;
		begin += count;
	}
	for (size_t i = 0; i < trace->span_count; i++)
		trace->order[trace->tracks[span_at(trace, i)->track].end++] = i;
}

static bool comes_first(const void *context, uint32_t a, uint32_t b)
{
	const struct span *spans = context;
	return spans[a].start_ns != spans[b].start_ns ? spans[a].start_ns < spans[b].start_ns
						      : spans[a].end_ns > spans[b].end_ns;
}

/* Where spans are written as they end, the later of two with the same times holds the other. */
static bool comes_first_by_ends(const void *context, uint32_t a, uint32_t b)
{
	return comes_first(context, a, b) || (a > b && !comes_first(context, b, a));
}

static bool was_written_at_ends(const struct span *spans, const uint32_t *order, size_t count)
{
	bool starts_fall = false;
	for (size_t i = 1; i < count; i++) {
		if (spans[order[i]].end_ns < spans[order[i - 1]].end_ns)
			return false;
		starts_fall |= spans[order[i]].start_ns < spans[order[i - 1]].start_ns;
	}
	return starts_fall;
}

static void nest_track(void *context, size_t index)
{
	const struct nesting *nesting = context;
	const struct span_track *track = &nesting->trace->tracks[index];
	struct span *spans = nesting->trace->spans.data;
	uint32_t *order = nesting->trace->order + track->begin;
	size_t count = track->end - track->begin, depth = 0;
	order_sort(order, count,
		   was_written_at_ends(spans, order, count) ? comes_first_by_ends : comes_first,
		   spans);

	AUTO_FREE uint32_t *stack = xcalloc(count + 1, sizeof(*stack));
	for (size_t i = 0; i < count; i++) {
		struct span *span = &spans[order[i]];
		span->self_ns = span_duration(span);
		while (depth && spans[stack[depth - 1]].end_ns <= span->start_ns)
			depth--;
		if (nesting->parents)
			nesting->parents[order[i]] = depth ? stack[depth - 1] : NO_SPAN;
		if (span->kind != SPAN_NESTED)
			continue;
		if (depth && spans[stack[depth - 1]].end_ns < span->end_ns) {
			span->kind = SPAN_OVERLAPPING;
			continue;
		}
		if (depth)
			spans[stack[depth - 1]].self_ns -= span_duration(span);
		stack[depth++] = order[i];
	}
}

void span_trace_nest(struct span_trace *trace, uint32_t *parents)
{
	group_by_track(trace);
	parallel_for(trace->track_count, nest_track, &(struct nesting){ trace, parents });
}
