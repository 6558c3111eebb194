/* From the ids that spans take and give to links between them. */
#include "model/span_builder/builder.h"

#include "base/search.h"
#include "stats/order.h"

/* The place in the order of the first span of @track that starts at @time_ns or later. */
static size_t first_from(const struct span_trace *trace, const struct span_track *track,
			 int64_t time_ns)
{
	return SEARCH_FIRST(i, track->begin, track->end,
			    span_at(trace, trace->order[i])->start_ns < time_ns);
}

static uint32_t find_bound_span(const struct span_trace *trace, const uint32_t *parents,
				const struct port *port)
{
	const struct span_track *track = &trace->tracks[port->span];
	if (port->binding == BIND_NEXT) {
		size_t next = first_from(trace, track, port->order);
		return next < track->end ? trace->order[next] : NO_SPAN;
	}
	size_t after = first_from(trace, track, port->order + 1);
	uint32_t index = after > track->begin ? trace->order[after - 1] : NO_SPAN;
	for (int depth = 0; index != NO_SPAN && depth < SPAN_MAX_SEARCH; depth++) {
		const struct span *span = span_at(trace, index);
		bool instant_inside = span->kind == SPAN_INSTANT && parents[index] != NO_SPAN;
		if (span->end_ns >= port->order && !instant_inside)
			return index;
		index = parents[index];
	}
	return NO_SPAN;
}

static bool port_comes_first(const void *context, uint32_t a, uint32_t b)
{
	const struct port *left = (const struct port *)context + a;
	const struct port *right = (const struct port *)context + b;
	if (left->id != right->id)
		return left->id < right->id;
	if (left->scope != right->scope)
		return left->scope < right->scope;
	return left->order != right->order ? left->order < right->order : left->tie < right->tie;
}

static void add_link(struct span_trace *trace, uint32_t from, const struct port *input)
{
	uint32_t to = input->span;
	if (span_at(trace, from)->start_ns > span_at(trace, to)->start_ns) {
		trace->leftovers[LEFT_UNBOUND]++;
		return;
	}
	span_at(trace, from)->feeds = true;
	bool numbered = input->scope == SCOPE_FLOW || input->scope == SCOPE_BIND_ID;
	*ARRAY_PUSH(trace->links, trace->link_count) =
		(struct span_link){ from, to, input->scope >= SCOPE_FIRST_STREAM, !numbered,
				    input->id };
}

static int by_target(const void *a, const void *b)
{
	const struct span_link *left = a, *right = b;
	if (left->to != right->to)
		return left->to < right->to ? -1 : 1;
	return (left->from > right->from) - (left->from < right->from);
}

void builder_link_ports(struct span_builder *builder, const uint32_t *parents)
{
	struct span_trace *trace = builder->trace;
	struct port *ports = builder->ports.data;
	AUTO_FREE uint32_t *order = order_by(builder->port_count, port_comes_first, ports);
	const struct port *output = NULL;
	for (size_t i = 0; i < builder->port_count; i++) {
		struct port *port = &ports[order[i]];
		if (port->binding != BIND_SPAN) {
			port->span = find_bound_span(trace, parents, port);
			/* A step of a flow is two ports, and one event. */
			trace->leftovers[LEFT_UNBOUND] +=
				port->span == NO_SPAN && port->tie != TIE_STEP_OUT;
		}
		if (port->is_output)
			output = port;
		if (port->span == NO_SPAN)
			continue;
		if (port->is_output) {
			span_at(trace, port->span)->has_output = true;
			continue;
		}
		bool found = output && output->id == port->id && output->scope == port->scope &&
			     output->span != NO_SPAN;
		if (found && output->span == port->span)
			continue;
		/* A beginning and its end may both name the flow. */
		const struct port *before = i ? &ports[order[i - 1]] : NULL;
		if (before && port->scope == SCOPE_BIND_ID && before->scope == port->scope &&
		    before->id == port->id && before->span == port->span)
			continue;
		span_at(trace, port->span)->has_input = true;
		if (found)
			add_link(trace, output->span, port);
	}
	if (trace->link_count)
		qsort(trace->links, trace->link_count, sizeof(*trace->links), by_target);
}
