/*
 * The way of each frame through a pipeline. A chain is found from its last span, back along the
 * links to a span that takes nothing. Of several inputs, it follows the one that came last.
 */
#pragma once

#include "measures/pattern.h"
#include "measures/spans/totals.h"

#define CHAIN_MAX_SPANS 1024
#define ALL_CHANNELS UINT32_MAX

enum chain_latency {
	LATENCY_END_TO_END,
	LATENCY_LAST_STAGE,
	LATENCIES,
};

struct chain {
	int64_t starts_ns[LATENCIES], end_ns;
	uint32_t last; /* span */
	uint32_t channel;
	uint32_t frame; /* counts the whole chains of the channel from 0, whatever the window */
	bool has_id;
	int64_t id; /* that its first span gave to the second */
};

/* The chains that end in spans of one name on one track. */
struct channel {
	char *name;
	const char *last_span;
	bool has_last_stage; /* a chain may end in an instant, whose work is not measured */
	int64_t broken;
	size_t begin, end; /* its part of the chains */
};

struct chains {
	struct chain *items; /* by channel, then by the start of the last span */
	size_t count;
	struct channel *channels; /* by name */
	size_t channel_count;
	int64_t broken;
	int64_t unfinished; /* outputs that nothing took, of a kind that is taken otherwise */
};

#define CHAINS(name) CLEANUP(chains_deinit) struct chains name = { 0 }
void chains_deinit(struct chains *chains);

/* Those that start in the window. With @last, they end in the spans that it matches. */
MUST_CHECK struct error *chains_find(const struct view *view, struct pattern *last,
				     struct chains *chains);

static inline int64_t chain_latency(const struct chain *chain, enum chain_latency which)
{
	return chain->end_ns - chain->starts_ns[which];
}

struct duration_stats chains_stats(const struct chains *chains, uint32_t channel,
				   enum chain_latency which);

/* The spans of the chain that ends in @last, from there backwards. 0 if it is broken. */
size_t chain_walk(const struct span_trace *trace, uint32_t last, uint32_t spans[CHAIN_MAX_SPANS]);
