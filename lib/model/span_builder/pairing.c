/* From beginnings and ends to spans. */
#include "model/span_builder/builder.h"

#include "stats/order.h"

/* A span that has begun, in a list from the innermost of its stack outwards. */
struct open_span {
	uint32_t span, category;
	uint32_t below; /* an index plus one, or 0 */
};

struct edge_pairing {
	struct span_builder *builder;
	uint32_t *tops; /* for each stack, like @below */
	struct open_span *open;
	size_t open_count;
	uint32_t spare; /* the list of entries that can be used again */
};

static void add_port(struct span_builder *builder, uint32_t index, uint32_t span)
{
	const struct edge *edge = (const struct edge *)builder->edges.data + index;
	bool is_output = edge->kind == EDGE_END || edge->kind == EDGE_OUTPUT;
	uint32_t stream = edge->kind >= EDGE_INPUT ? edge->stream : 0;
	if (!edge->id && !stream)
		return;
	struct port port = {
		.id = edge->id,
		.order = builder->links_in_file_order ? index : edge->time_ns,
		.scope = stream || !builder->scopes ? stream : builder->scopes[edge->track],
		.span = span,
		.tie = is_output ? TIE_OUT : TIE_IN,
		.is_output = is_output,
	};
	builder_add_port(builder, port);
}

static uint32_t begin_span(struct edge_pairing *pairing, const struct edge *edge)
{
	struct span span = { edge->time_ns, edge->time_ns, .name = edge->name, .track = edge->track,
			     .kind = SPAN_UNCLOSED };
	uint32_t index = builder_add_span(pairing->builder, span), entry = pairing->spare;
	if (entry) {
		pairing->spare = pairing->open[entry - 1].below;
	} else {
		(void)ARRAY_PUSH(pairing->open, pairing->open_count);
		entry = pairing->open_count;
	}
	pairing->open[entry - 1] =
		(struct open_span){ index, edge->category, pairing->tops[edge->stack] };
	pairing->tops[edge->stack] = entry;
	pairing->builder->trace->leftovers[LEFT_UNCLOSED]++;
	return index;
}

/* What points to the entry of the span that @edge belongs to, or NULL. */
static uint32_t *find_open(const struct edge_pairing *pairing, const struct edge *edge)
{
	uint32_t *link = &pairing->tops[edge->stack];
	uint32_t category = edge->kind == EDGE_END ? edge->category : ANY_NAME;
	for (int depth = 0; pairing->open && *link && depth < SPAN_MAX_SEARCH; depth++) {
		struct open_span *open = &pairing->open[*link - 1];
		uint32_t name = span_at(pairing->builder->trace, open->span)->name;
		if ((edge->name == ANY_NAME || edge->name == name) &&
		    (category == ANY_NAME || category == open->category))
			return link;
		link = &open->below;
	}
	link = &pairing->tops[edge->stack];
	return pairing->builder->ends_may_differ && !edge->async && pairing->open && *link ? link
											   : NULL;
}

/* Returns the span that @edge belongs to, and closes it if that is an end. */
static uint32_t continue_span(struct edge_pairing *pairing, const struct edge *edge)
{
	struct span_trace *trace = pairing->builder->trace;
	uint32_t *link = find_open(pairing, edge);
	if (!link) {
		trace->leftovers[LEFT_UNMATCHED] += edge->kind == EDGE_END;
		return NO_SPAN;
	}
	uint32_t entry = *link;
	struct open_span *open = &pairing->open[entry - 1];
	if (edge->kind == EDGE_END) {
		span_at(trace, open->span)->end_ns = edge->time_ns;
		span_at(trace, open->span)->kind = edge->async ? SPAN_ASYNC : SPAN_NESTED;
		trace->leftovers[LEFT_UNCLOSED]--;
		*link = open->below;
		open->below = pairing->spare;
		pairing->spare = entry;
	}
	return open->span;
}

static bool edge_is_earlier(const void *context, uint32_t a, uint32_t b)
{
	const struct edge *edges = context;
	return edges[a].time_ns < edges[b].time_ns;
}

static void bind_ports(struct span_builder *builder)
{
	const struct edge *edges = builder->edges.data;
	struct port *ports = builder->ports.data;
	for (size_t i = 0; i < builder->port_count && !builder->err; i++) {
		struct port *port = &ports[i];
		if (port->binding != BIND_EDGE)
			continue;
		port->binding = BIND_SPAN;
		port->span = edges[port->span].span;
		if (port->span != NO_SPAN)
			port->order = span_at(builder->trace, port->span)->start_ns;
		else
			builder->trace->leftovers[LEFT_UNBOUND] += port->tie != TIE_STEP_OUT;
	}
}

void builder_pair_edges(struct span_builder *builder)
{
	struct edge *edges = builder->edges.data;
	AUTO_FREE uint32_t *order = order_by(builder->edge_count, edge_is_earlier, edges);
	AUTO_FREE uint32_t *tops = xcalloc(builder->stack_keys.count + 1, sizeof(*tops));
	struct edge_pairing pairing = { builder, tops };
	for (size_t i = 0; i < builder->edge_count && !builder->err; i++) {
		struct edge *edge = &edges[order[i]];
		if (edge->kind == EDGE_GAP) {
			tops[edge->stack] = 0;
			continue;
		}
		edge->span = edge->kind == EDGE_BEGIN ? begin_span(&pairing, edge)
						      : continue_span(&pairing, edge);
		/* An output without a span still hides an older one of its id. */
		add_port(builder, order[i], edge->span);
	}
	free(pairing.open);
	bind_ports(builder);
}
