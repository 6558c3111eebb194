/* The order of each track's spans, which lies inside which, and so their self times. */
#include "model/span_builder/builder.h"

#include "base/clock.h"
#include "base/parallel.h"
#include "stats/order.h"
#include <float.h>
#include <stdatomic.h>

struct nesting {
	struct span_trace *trace;
	uint32_t *parents;
	bool times_are_rounded;
	atomic_size_t overlaps;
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

/* The step in which a track's times were written: a microsecond, or the last bit of a double. */
static int64_t find_tick(const struct span *spans, const uint32_t *order, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		const struct span *span = &spans[order[i]];
		if (span->start_ns % NS_PER_US || span->end_ns % NS_PER_US)
			return MAX(llabs(span->end_ns) >> (DBL_MANT_DIG - 1), 1);
	}
	return NS_PER_US;
}

static void nest_track(void *context, size_t index)
{
	struct nesting *nesting = context;
	const struct span_track *track = &nesting->trace->tracks[index];
	struct span *spans = nesting->trace->spans.data;
	uint32_t *order = nesting->trace->order + track->begin;
	size_t count = track->end - track->begin, depth = 0;
	order_sort(order, count,
		   was_written_at_ends(spans, order, count) ? comes_first_by_ends : comes_first,
		   spans);

	int64_t tick_ns = nesting->times_are_rounded ? -1 : 0; /* found when first needed */
	AUTO_FREE uint32_t *stack = xcalloc(count + 1, sizeof(*stack));
	for (size_t i = 0; i < count; i++) {
		struct span *span = &spans[order[i]];
		span->self_ns = span_duration(span);
		/* What it takes from its parent: not what a sibling has, nor what lies outside. */
		int64_t from_ns = span->start_ns, until_ns = span->end_ns;
		bool overlaps = false;
		for (; depth; depth--) {
			int64_t end_ns = spans[stack[depth - 1]].end_ns;
			if (end_ns <= span->start_ns)
				continue;
			if (end_ns >= span->end_ns || span->kind != SPAN_NESTED)
				break;
			if (tick_ns < 0)
				tick_ns = find_tick(spans, order, count);
			int64_t inside_ns = end_ns - span->start_ns;
			int64_t outside_ns = span->end_ns - end_ns;
			overlaps = MIN(inside_ns, outside_ns) > tick_ns;
			if (overlaps || outside_ns <= inside_ns) {
				until_ns = end_ns;
				break;
			}
			from_ns = MAX(from_ns, end_ns);
		}
		if (nesting->parents)
			nesting->parents[order[i]] = depth ? stack[depth - 1] : NO_SPAN;
		if (overlaps) {
			span->kind = SPAN_OVERLAPPING;
			nesting->overlaps++;
		}
		if (span->kind != SPAN_NESTED)
			continue;
		if (depth) {
			int64_t *self_ns = &spans[stack[depth - 1]].self_ns;
			*self_ns = MAX(*self_ns - MAX(until_ns - from_ns, 0), 0);
		}
		stack[depth++] = order[i];
	}
}

void builder_nest_spans(struct span_builder *builder, uint32_t *parents)
{
	struct nesting nesting = { builder->trace, parents, builder->times_are_rounded };
	group_by_track(builder->trace);
	parallel_for(builder->trace->track_count, nest_track, &nesting);
	builder->overlaps = nesting.overlaps;
}
