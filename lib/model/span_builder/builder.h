/*
 * Making a trace from events in any order. Beginnings and ends are paired, spans nested and ids
 * turned into links only at the finish. Adding needs no checks: the first failure is kept.
 */
#pragma once

#include "model/spans.h"

#define SPAN_MAX_TRACKS (1 << 20)
/* An end looks for its beginning among so many of the innermost open spans. */
#define SPAN_MAX_SEARCH 1024
#define ANY_NAME UINT32_MAX

enum edge_kind {
	EDGE_BEGIN,
	EDGE_END,
	EDGE_INPUT, /* these two belong to the open span that an end would close */
	EDGE_OUTPUT,
	EDGE_GAP, /* events were lost: nothing that is open can be closed any more */
};

/* An end closes the innermost open span of its stack that has its name and its category. */
struct edge {
	int64_t time_ns;
	uint64_t id; /* a beginning's input or an end's output; 0 is none, except in a packet */
	union {
		uint32_t stack;
		uint32_t span; /* once it is paired; may be NO_SPAN */
	};
	uint32_t name;
	union {
		uint32_t category;
		uint32_t stream; /* of an input or output: a scope for packets, or 0 */
	};
	uint32_t track : 24;
	uint32_t kind : 3;
	uint32_t async : 1;
};

/* Scopes below these are for the ids of edges. */
enum {
	SCOPE_FLOW = 1 << 30,
	SCOPE_BIND_ID,
	SCOPE_FIRST_STREAM,
};

enum port_binding {
	BIND_SPAN,	/* @span is known */
	BIND_ENCLOSING, /* @span is a track, and @order a time on it */
	BIND_NEXT,
	BIND_EDGE, /* @span is the index of a beginning or an end, and the span's start the order */
};

/* What goes first among ports of equal order. */
enum port_tie {
	TIE_OUT,
	TIE_STEP_IN,
	TIE_STEP_OUT,
	TIE_IN,
};

/* Where a span takes or gives something. An input is linked to the latest earlier output that has
 * its id and scope. */
struct port {
	uint64_t id;
	int64_t order;
	uint32_t scope, span;
	uint8_t tie, binding;
	bool is_output;
};

struct span_builder {
	struct span_trace *trace;
	struct names process_keys, track_keys, counter_keys, stack_keys;
	struct column edges, ports;
	size_t edge_count, port_count;
	/* For the ids of edges: each track's scope, or NULL for one in all; and whether "earlier"
	 * means in the file rather than in time. */
	uint32_t *scopes;
	bool links_in_file_order;
	bool ends_may_differ;	/* an end that fits no open span of a thread closes the innermost */
	bool times_are_rounded; /* starts and durations apart, so an end may be off by a tick */
	struct error *first_fault; /* where and why the first malformed event was left out */
	size_t overlaps;	   /* spans of the kind SPAN_OVERLAPPING, after the finish */
	struct error *err;
};

#define SPAN_BUILDER(name) CLEANUP(builder_deinit) struct span_builder name = builder_init()
struct span_builder builder_init(void);
void builder_deinit(struct span_builder *builder);

/* Two numbers that tell a thing from the others of its kind. */
struct builder_key {
	uint64_t outer, inner;
};

/* Each finds or adds. A new one has no name and no number. */
uint32_t builder_process(struct span_builder *builder, struct builder_key key);
uint32_t builder_track(struct span_builder *builder, uint32_t process, struct builder_key key);
uint32_t builder_async_track(struct span_builder *builder, uint32_t process);
uint32_t builder_stack(struct span_builder *builder, struct builder_key key);
/* The three are names of the trace; @id may be ANY_NAME. */
uint32_t builder_counter(struct span_builder *builder, uint32_t process, uint32_t name,
			 uint32_t series, uint32_t id);

uint32_t builder_name(struct span_builder *builder, const char *text);

/* Returns its index, or NO_SPAN after a failure. */
uint32_t builder_add_span(struct span_builder *builder, struct span span);
void builder_add_edge(struct span_builder *builder, struct edge edge);
void builder_add_port(struct span_builder *builder, struct port port);
void builder_add_sample(struct span_builder *builder, struct counter_sample sample);
void builder_add_gap(struct span_builder *builder, struct gap gap);

MUST_CHECK struct error *builder_finish(struct span_builder *builder, struct span_trace **out);

/* The steps of the finish, each in its own file. @parents, unless NULL, gets one for each span. */
void builder_pair_edges(struct span_builder *builder);
void builder_nest_spans(struct span_builder *builder, uint32_t *parents);
void builder_link_ports(struct span_builder *builder, const uint32_t *parents);
