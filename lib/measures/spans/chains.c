#include "measures/spans/chains.h"

#include "base/interrupt.h"
#include "base/search.h"
#include "base/text.h"
#include "stats/order.h"

void chains_deinit(struct chains *chains)
{
	for (size_t i = 0; i < chains->channel_count; i++)
		free(chains->channels[i].name);
	free(chains->channels);
	free(chains->items);
}

static size_t first_link_to(const struct span_trace *trace, uint32_t span)
{
	return SEARCH_FIRST(i, 0, trace->link_count, trace->links[i].to < span);
}

/* Feedback brings a packet with the timestamp of another frame, and is no part of this one's way.
 */
static bool is_feedback(const struct span_link *link, const struct span_link *later)
{
	return later && later->is_packet && link->is_packet && link->id != later->id;
}

size_t chain_walk(const struct span_trace *trace, uint32_t last, uint32_t spans[CHAIN_MAX_SPANS])
{
	const struct span_link *later = NULL;
	for (size_t count = 0; count < CHAIN_MAX_SPANS;) {
		uint32_t index = spans[count++] = later ? later->from : last;
		if (span_at(trace, index)->kind == SPAN_UNCLOSED)
			return 0;
		if (!span_at(trace, index)->has_input)
			return count;
		const struct span_link *latest = NULL;
		size_t first = first_link_to(trace, index), i = first;
		for (; i < trace->link_count && trace->links[i].to == index; i++) {
			const struct span_link *link = &trace->links[i];
			if (!is_feedback(link, later) &&
			    (!latest || span_at(trace, link->from)->end_ns >
						span_at(trace, latest->from)->end_ns))
				latest = link;
		}
		if (!latest)
			return i > first ? count : 0;
		later = latest;
	}
	return 0;
}

static bool lies_on(const struct span_trace *trace, uint32_t span, const char *prefix)
{
	return text_after(trace->tracks[span_at(trace, span)->track].name, prefix);
}

struct chain_search {
	const struct view *view;
	struct chains *chains;
	bool chosen; /* the user has named the last stage */
	struct chain_stage {
		bool feeds, matches;
	} * stages; /* by name */
	struct names channel_keys;
	uint32_t *frames; /* so far, by channel */
	size_t frames_count;
};

static bool ends_a_chain(const struct chain_search *search, uint32_t index)
{
	const struct span_trace *trace = search->view->spans;
	const struct span *span = span_at(trace, index);
	const struct chain_stage *stage = &search->stages[span->name];
	if (search->chosen)
		return stage->matches && span->has_input;
	if (trace->source == SOURCE_SMT)
		return !strcmp(span_name(trace, span), "syncp") && lies_on(trace, index, "enc");
	/* A calculator need not answer every packet, and that makes it no sink. */
	bool gives_nothing = !span->has_output && trace->source != SOURCE_MEDIAPIPE;
	return span->has_input && !span->feeds && (gives_nothing || !stage->feeds);
}

/* MediaPipe runs a calculator on any thread. */
static uint32_t find_channel(struct chain_search *search, const struct span *last)
{
	const struct span_trace *trace = search->view->spans;
	struct chains *chains = search->chains;
	bool by_name = trace->source == SOURCE_MEDIAPIPE;
	const uint32_t key[] = { by_name ? 0 : last->track, last->name };
	uint32_t index = names_intern(&search->channel_keys, (const char *)key, sizeof(key));
	if (index == chains->channel_count) {
		*ARRAY_PUSH(chains->channels, chains->channel_count) = (struct channel){
			by_name ? xstrdup(span_name(trace, last))
				: span_track_label(trace, last->track),
			span_name(trace, last),
			.has_last_stage = true,
		};
		*ARRAY_PUSH(search->frames, search->frames_count) = 0;
	}
	return index;
}

/* SMT's ids are those of surfaces, which come round again. */
static void take_id(const struct span_trace *trace, uint32_t from, uint32_t to, struct chain *chain)
{
	size_t i = first_link_to(trace, to);
	while (trace->links[i].from != from)
		i++;
	chain->has_id = trace->links[i].id_is_own && trace->source != SOURCE_SMT;
	chain->id = (int64_t)trace->links[i].id;
}

/* Fills in the starts, unless it is broken. SMT's last stage is an encoding and the wait for it. */
static bool follow(const struct chain_search *search, struct chain *chain)
{
	const struct span_trace *trace = search->view->spans;
	uint32_t spans[CHAIN_MAX_SPANS];
	size_t count = chain_walk(trace, chain->last, spans);
	bool is_smt = trace->source == SOURCE_SMT;
	if (count < 2 || (is_smt && !lies_on(trace, spans[count - 1], "dec")))
		return false;
	take_id(trace, spans[count - 1], spans[count - 2], chain);
	chain->starts_ns[LATENCY_END_TO_END] = span_at(trace, spans[count - 1])->start_ns;
	chain->starts_ns[LATENCY_LAST_STAGE] =
		span_at(trace, spans[is_smt && !search->chosen])->start_ns;
	return !gaps_overlap(trace->gaps, trace->gap_count, chain->starts_ns[LATENCY_END_TO_END],
			     chain->end_ns);
}

static void add_chain(struct chain_search *search, uint32_t index)
{
	const struct span *last = span_at(search->view->spans, index);
	struct chains *chains = search->chains;
	struct chain chain = { .end_ns = last->end_ns,
			       .last = index,
			       .channel = find_channel(search, last) };
	if (follow(search, &chain)) {
		chains->channels[chain.channel].has_last_stage &= last->kind != SPAN_INSTANT;
		chain.frame = search->frames[chain.channel]++;
		if (window_has(search->view->window, chain.starts_ns[LATENCY_END_TO_END]))
			*ARRAY_PUSH(chains->items, chains->count) = chain;
	} else if (window_has(search->view->window, last->start_ns)) {
		chains->channels[chain.channel].broken++;
		chains->broken++;
	}
}

static bool channel_is_first(const void *context, uint32_t a, uint32_t b)
{
	const struct channel *channels = context;
	int order = strverscmp(channels[a].name, channels[b].name);
	return (order ? order : strcmp(channels[a].last_span, channels[b].last_span)) < 0;
}

static int by_channel(const void *a, const void *b)
{
	const struct chain *left = a, *right = b;
	if (left->channel != right->channel)
		return left->channel < right->channel ? -1 : 1;
	return (left->frame > right->frame) - (left->frame < right->frame);
}

static void sort_chains(struct chains *chains)
{
	size_t count = chains->channel_count;
	AUTO_FREE struct channel *unsorted = chains->channels;
	AUTO_FREE uint32_t *order = order_by(count, channel_is_first, unsorted);
	AUTO_FREE uint32_t *places = xcalloc(count + 1, sizeof(*places));
	chains->channels = xcalloc(count + 1, sizeof(*unsorted));
	for (size_t i = 0; i < count; i++) {
		chains->channels[i] = unsorted[order[i]];
		places[order[i]] = i;
	}
	for (size_t i = 0; i < chains->count; i++)
		chains->items[i].channel = places[chains->items[i].channel];
	if (chains->count)
		qsort(chains->items, chains->count, sizeof(*chains->items), by_channel);
	for (size_t i = 0; i < chains->count; i++) {
		struct channel *channel = &chains->channels[chains->items[i].channel];
		channel->begin = channel->end ? channel->begin : i;
		channel->end = i + 1;
	}
}

static bool starts_first(const void *trace, uint32_t a, uint32_t b)
{
	return span_at(trace, a)->start_ns < span_at(trace, b)->start_ns;
}

static void search_all(struct chain_search *search)
{
	const struct span_trace *trace = search->view->spans;
	AUTO_FREE uint32_t *lasts = NULL;
	size_t count = 0;
	for (uint32_t i = 0; i < trace->span_count; i++) {
		const struct span *span = span_at(trace, i);
		if (ends_a_chain(search, i))
			*ARRAY_PUSH(lasts, count) = i;
		else if (span->has_output && !span->feeds && search->stages[span->name].feeds)
			search->chains->unfinished +=
				window_has(search->view->window, span->start_ns);
	}
	order_sort(lasts, count, starts_first, trace);
	for (size_t i = 0; i < count && !interrupt_count(); i++)
		add_chain(search, lasts[i]);
	sort_chains(search->chains);
}

struct error *chains_find(const struct view *view, struct pattern *last, struct chains *chains)
{
	const struct span_trace *trace = view->spans;
	AUTO_FREE struct chain_stage *stages = xcalloc(trace->names.count + 1, sizeof(*stages));
	for (size_t i = 0; i < trace->link_count; i++)
		stages[span_at(trace, trace->links[i].from)->name].feeds = true;
	for (uint32_t name = 0; last && name < trace->names.count; name++)
		TRY(pattern_match(last, names_text(&trace->names, name), &stages[name].matches));
	struct chain_search search = { view, chains, last != NULL, stages };
	search_all(&search);
	names_deinit(&search.channel_keys);
	free(search.frames);

	uint64_t total_ns = 0;
	for (size_t i = 0; i < chains->count; i++) {
		if ((total_ns += chain_latency(&chains->items[i], LATENCY_END_TO_END)) >
		    SPAN_MAX_NS)
			return error_new("the latencies of %s add up to more than 146 years",
					 view->label);
	}
	return interrupt_check();
}

struct duration_stats chains_stats(const struct chains *chains, uint32_t channel,
				   enum chain_latency which)
{
	size_t begin = channel == ALL_CHANNELS ? 0 : chains->channels[channel].begin;
	size_t end = channel == ALL_CHANNELS ? chains->count : chains->channels[channel].end;
	AUTO_FREE int64_t *samples_ns = xcalloc(end - begin + 1, sizeof(*samples_ns));
	for (size_t i = begin; i < end; i++)
		samples_ns[i - begin] = chain_latency(&chains->items[i], which);
	return duration_stats_of(samples_ns, end - begin);
}
