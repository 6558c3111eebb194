/* Questions to a running tracer. Each works on a sorted copy of a window of all rings. */
#include "onboard/tracer/state.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

struct query_entry {
	struct bpt_event event;
	size_t order; /* of recording, within a thread */
	uint64_t label;
	uint64_t values[BPT_MAX_VALUES];
};

struct recent_window {
	int64_t begin_ns, end_ns;
	unsigned kinds; /* a bit for each that is wanted */
	struct query_entry *entries;
	size_t count, capacity;
};

#define KIND(kind) (1u << (kind))
#define PACKET_KINDS (KIND(BPT_PACKET_IN) | KIND(BPT_PACKET_OUT))
#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

static int window_add(struct recent_window *window, int32_t tid, const uint64_t *words)
{
	int64_t time_ns = words[1];
	uint32_t kind = BPT_LABEL_KIND(words[0]);
	if (time_ns < window->begin_ns || time_ns >= window->end_ns ||
	    !(window->kinds & KIND(kind)))
		return 0;
	if (window->count == window->capacity) {
		size_t capacity = window->capacity ? 2 * window->capacity : 256;
		struct query_entry *entries =
			reallocarray(window->entries, capacity, sizeof(*entries));
		if (!entries)
			return -ENOMEM;
		window->entries = entries;
		window->capacity = capacity;
	}
	struct query_entry *entry = &window->entries[window->count];
	*entry = (struct query_entry){
		.event = { .time_ns = time_ns,
			   .kind = kind,
			   .track = BPT_LABEL_TRACK(words[0]),
			   .tid = tid,
			   .count = BPT_LABEL_WORDS(words[0]) - BPT_EVENT_WORDS },
		.order = window->count++,
		.label = words[0],
	};
	memcpy(entry->values, words + BPT_EVENT_WORDS, entry->event.count * sizeof(uint64_t));
	return 0;
}

static int window_add_thread(struct recent_window *window, const struct bpt_thread *thread)
{
	uint64_t head = thread->ring.head;
	struct bpt_block block;
	for (uint64_t position = 0; bpt_ring_copy(&thread->ring, position, head, &block);
	     position = block.position + BPT_BLOCK_WORDS) {
		block.next = 1;
		for (const uint64_t *words; (words = bpt_block_peek(&block));
		     block.next += BPT_LABEL_WORDS(words[0]))
			if (window_add(window, thread->tid, words) != 0)
				return -ENOMEM;
	}
	return 0;
}

static int by_time(const void *left, const void *right)
{
	const struct query_entry *a = left, *b = right;
	return a->event.time_ns != b->event.time_ns ? ORDER(a->event.time_ns, b->event.time_ns)
						    : ORDER(a->order, b->order);
}

static int window_fill(struct recent_window *window, struct bpt_tracer *tracer)
{
	if (!tracer)
		return 0;
	int error = 0;
	pthread_mutex_lock(&tracer->removal_lock);
	for (struct bpt_thread *thread = tracer->threads; thread && !error; thread = thread->next)
		error = window_add_thread(window, thread);
	pthread_mutex_unlock(&tracer->removal_lock);
	if (error || window->count == 0)
		return error;

	qsort(window->entries, window->count, sizeof(struct query_entry), by_time);
	bpt_lock();
	for (struct query_entry *entry = window->entries; entry < window->entries + window->count;
	     entry++) {
		const struct bpt_text *type =
			&tracer->dictionary.types.items[BPT_LABEL_TYPE(entry->label)];
		entry->event.type = type->object;
		entry->event.name = type->text;
		entry->event.values = entry->values;
	}
	bpt_unlock();
	return 0;
}

int bpt_query_events(struct bpt_tracer *tracer, int64_t begin_ns, int64_t end_ns,
		     void (*visit)(const struct bpt_event *event, void *data), void *data)
{
	struct recent_window window = { begin_ns, end_ns, ~0u };
	int error = window_fill(&window, tracer);
	for (size_t i = 0; !error && i < window.count; i++)
		visit(&window.entries[i].event, data);
	free(window.entries);
	return error;
}

int bpt_timestamp_after(struct bpt_tracer *tracer, int64_t time_ns, int64_t *timestamp)
{
	struct recent_window window = { INT64_MIN, time_ns, PACKET_KINDS };
	int error = window_fill(&window, tracer);
	if (!error && window.count == 0)
		error = -ENOENT;
	int64_t largest = INT64_MIN;
	for (size_t i = 0; i < window.count; i++)
		if ((int64_t)window.entries[i].values[1] > largest)
			largest = window.entries[i].values[1];
	if (!error)
		*timestamp = largest == INT64_MAX ? largest : largest + 1;
	free(window.entries);
	return error;
}

uint64_t bpt_lost(struct bpt_tracer *tracer)
{
	if (!tracer)
		return 0;
	pthread_mutex_lock(&tracer->removal_lock);
	uint64_t lost = tracer->lost;
	for (const struct bpt_thread *thread = tracer->threads; thread; thread = thread->next)
		lost += bpt_ring_lost(&thread->ring);
	pthread_mutex_unlock(&tracer->removal_lock);
	return lost;
}

/* One for each entry of the window: the span that it opens, and the packet that it is. */
struct query_node {
	const struct query_entry *entry;
	bool is_span;
	struct bpt_span span;
	struct bpt_packet packet;
	struct query_node *outer;	    /* the open span of the same type around this one */
	struct query_node *carrier;	    /* the packet's span */
	const struct bpt_packet **unlisted; /* where the span's next packet goes */
};

/* Where a span is: its track, or else its thread. */
static int64_t place_of(const struct bpt_event *event)
{
	return event->track ? (int64_t)event->track : -(int64_t)event->tid;
}

static int compare_lanes(const struct query_node *a, const struct query_node *b)
{
	int order = ORDER(place_of(&a->entry->event), place_of(&b->entry->event));
	return order ? order
		     : ORDER(BPT_LABEL_TYPE(a->entry->label), BPT_LABEL_TYPE(b->entry->label));
}

static int by_lane(const void *left, const void *right)
{
	const struct query_node *a = *(struct query_node *const *)left,
				*b = *(struct query_node *const *)right;
	int order = compare_lanes(a, b);
	return order ? order : ORDER(a, b);
}

static int compare_packets(const struct query_node *a, const struct query_node *b)
{
	int order = ORDER(a->packet.stream, b->packet.stream);
	return order ? order : ORDER(a->packet.timestamp, b->packet.timestamp);
}

static int by_packet(const void *left, const void *right)
{
	const struct query_node *a = *(struct query_node *const *)left,
				*b = *(struct query_node *const *)right;
	int order = compare_packets(a, b);
	return order ? order : ORDER(a, b);
}

static struct query_node *span_open(struct query_node *node, int64_t begin_ns,
				    struct query_node *outer)
{
	const struct bpt_event *event = &node->entry->event;
	node->is_span = true;
	node->outer = outer;
	node->span = (struct bpt_span){ .begin_ns = begin_ns,
					.end_ns = BPT_NO_TIME,
					.type = event->type,
					.name = event->name,
					.track = event->track,
					.tid = event->tid };
	return node;
}

/* Takes the next event of one place and type. Returns the innermost span that is then open. */
static struct query_node *pair(struct query_node *node, struct query_node *open)
{
	const struct bpt_event *event = &node->entry->event;
	const uint64_t *values = node->entry->values;
	if (event->kind == BPT_BEGIN) {
		span_open(node, event->time_ns, open)->span.input_id = values[0];
		return node;
	}
	if (event->kind == BPT_SPAN) {
		span_open(node, event->time_ns, NULL)->span.end_ns = event->time_ns + values[0];
		node->span.input_id = values[1];
		node->span.output_id = values[2];
		return open;
	}
	if (!open)
		open = span_open(node, BPT_NO_TIME, NULL);
	if (event->kind == BPT_END) {
		open->span.end_ns = event->time_ns;
		open->span.output_id = values[0];
		return open->outer;
	}
	bool sent = event->kind == BPT_PACKET_OUT;
	node->packet = (struct bpt_packet){ values[0], values[1], values[2],
					    .sent_ns = sent ? event->time_ns : BPT_NO_TIME,
					    .taken_ns = sent ? BPT_NO_TIME : event->time_ns };
	node->carrier = open;
	open->span.packet_count++;
	return open;
}

static void pair_spans(struct query_node **sorted, size_t count)
{
	qsort(sorted, count, sizeof(*sorted), by_lane);
	struct query_node *open = NULL;
	for (size_t i = 0; i < count; i++)
		open = pair(sorted[i],
			    i > 0 && !compare_lanes(sorted[i - 1], sorted[i]) ? open : NULL);
}

/* An input was sent when the latest output of its stream and timestamp was. */
static void match_packets(struct query_node **sorted, size_t count)
{
	qsort(sorted, count, sizeof(*sorted), by_packet);
	const struct query_node *sender = NULL;
	for (size_t i = 0; i < count; i++) {
		struct query_node *node = sorted[i];
		if (node->entry->event.kind == BPT_PACKET_OUT)
			sender = node;
		else if (node->carrier && sender && !compare_packets(sender, node))
			node->packet.sent_ns = sender->packet.sent_ns;
	}
}

/* A span's node comes no later than its packets', so one pass gives each its part of @lists. */
static void list_packets(struct query_node *nodes, size_t count, const struct bpt_packet **lists)
{
	for (struct query_node *node = nodes; node < nodes + count; node++) {
		if (node->is_span) {
			node->span.packets = node->unlisted = lists;
			lists += node->span.packet_count;
		}
		if (node->carrier)
			*node->carrier->unlisted++ = &node->packet;
	}
}

static int visit_spans(const struct recent_window *window,
		       void (*visit)(const struct bpt_span *span, void *data), void *data)
{
	size_t count = window->count;
	struct query_node *nodes = calloc(count, sizeof(*nodes));
	struct query_node **sorted = calloc(count, sizeof(*sorted));
	const struct bpt_packet **lists = calloc(count, sizeof(*lists));
	int error = nodes && sorted && lists ? 0 : -ENOMEM;
	if (!error) {
		for (size_t i = 0; i < count; i++) {
			nodes[i].entry = &window->entries[i];
			sorted[i] = &nodes[i];
		}
		pair_spans(sorted, count);
		match_packets(sorted, count);
		list_packets(nodes, count, lists);
		for (size_t i = 0; i < count; i++)
			if (nodes[i].is_span)
				visit(&nodes[i].span, data);
	}
	free(nodes);
	free(sorted);
	free(lists);
	return error;
}

int bpt_query_spans(struct bpt_tracer *tracer, int64_t begin_ns, int64_t end_ns,
		    void (*visit)(const struct bpt_span *span, void *data), void *data)
{
	struct recent_window window = {
		begin_ns, end_ns, KIND(BPT_BEGIN) | KIND(BPT_END) | KIND(BPT_SPAN) | PACKET_KINDS
	};
	int error = window_fill(&window, tracer);
	if (!error && window.count > 0)
		error = visit_spans(&window, visit, data);
	free(window.entries);
	return error;
}
