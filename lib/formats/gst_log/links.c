/*
 * Pushes nest, so a thread logs the pads of a chain in order: the pad before an element's first
 * push is the one that feeds it. That fails at the first element of each thread, which is a source,
 * or a queue whose input is told by its timing.
 */
#include "formats/gst_log/log.h"

#include "base/clock.h"
#include "stats/percentile.h"

#define MAX_INFERRED_SERIES 10000 /* the work grows with their square */
#define TIMING_SAMPLES 63
#define TIMING_TOLERANCE_NS (2 * NS_PER_MS)

static bool is_element_time(const struct record_stream *stream)
{
	return stream->pad &&
	       (stream->kind == RECORD_PROCTIME || stream->kind == RECORD_ELEMENT_LATENCY);
}

static bool overlaps_often(const struct record_stream *stream)
{
	return stream->overlaps.count > 1 && stream->overlaps.count * 10 > stream->records;
}

static bool is_named_as_queue(const struct element *element)
{
	static const char *const factories[] = { "queue2-", "queue", "multiqueue",
						 "rtpjitterbuffer" };
	if (element->factory)
		return strstr(element->factory, "Queue");
	for (size_t i = 0; i < ARRAY_SIZE(factories); i++) {
		const char *number = text_after(element->name, factories[i]);
		if (number && *number && !number[strspn(number, "0123456789")])
			return true;
	}
	return false;
}

static size_t count_sources(const struct pipeline *pipeline, struct element **last)
{
	size_t count = 0;
	for (size_t i = 0; i < pipeline->element_count; i++) {
		if (pipeline->elements[i]->role == ROLE_SOURCE) {
			*last = pipeline->elements[i];
			count++;
		}
	}
	return count;
}

/* Whether an earlier thread has logged this kind of record, for the same source. */
static bool follows_another_thread(const struct log *log, const struct record_stream *stream)
{
	for (size_t i = 0; i < stream->index; i++) {
		const struct record_stream *other = log->streams[i];
		if (other->kind == stream->kind && (stream->kind != RECORD_INTERLATENCY ||
						    !strcmp(other->texts[0], stream->texts[0])))
			return true;
	}
	return false;
}

static bool has_element_time(const struct log *log, const struct element *element)
{
	for (size_t i = 0; i < log->stream_count; i++) {
		if (is_element_time(log->streams[i]) && log->streams[i]->pad->element == element)
			return true;
	}
	return false;
}

/* An element with one input is a queue if it pushes in another thread than it is fed in. */
static bool acts_as_queue(const struct log *log, const struct record_stream *stream,
			  bool one_source)
{
	if (stream->previous || !stream->pad || stream->pad->element->role != ROLE_OTHER)
		return false;
	if (stream->kind == RECORD_ELEMENT_LATENCY && one_source &&
	    follows_another_thread(log, stream))
		return true;
	if (is_element_time(stream))
		return overlaps_often(stream);
	return (stream->kind == RECORD_INTERLATENCY && follows_another_thread(log, stream) &&
		has_element_time(log, stream->pad->element));
}

static void find_queues(const struct log *log)
{
	struct pipeline *pipeline = log->pipeline;
	struct element *source;
	bool one_source = count_sources(pipeline, &source) == 1;
	for (size_t i = 0; i < pipeline->element_count; i++) {
		struct element *element = pipeline->elements[i];
		if (element->role == ROLE_OTHER && is_named_as_queue(element))
			element->role = ROLE_QUEUE;
	}
	for (size_t i = 0; i < log->stream_count; i++) {
		if (acts_as_queue(log, log->streams[i], one_source))
			log->streams[i]->pad->element->role = ROLE_QUEUE;
	}
}

static bool is_loose(const struct pad *pad)
{
	return pad && pad->is_src && !pad->link;
}

static bool wants_input(const struct element *element)
{
	return !element->input_count && element->role != ROLE_SOURCE && element->role != ROLE_BIN;
}

static bool leads_to(const struct element *from, const struct element *to)
{
	for (size_t steps = 0; to != from && to->input_count && steps < PIPELINE_MAX_OBJECTS;
	     steps++)
		to = to->inputs[0]->from->element;
	return to == from;
}

static void try_link(struct pipeline *pipeline, struct pad *from, struct element *to)
{
	if (!is_loose(from) || !wants_input(to) || leads_to(to, from->element))
		return;
	pipeline_link(pipeline, from, to, NULL, 0);
	pipeline->links_inferred = true;
}

static struct pad *origin_of(const struct log *log, const struct record_stream *stream)
{
	struct element *source;
	if (stream->kind == RECORD_ELEMENT_LATENCY)
		return count_sources(log->pipeline, &source) == 1 ? source->pads[0] : NULL;
	for (size_t i = 0; stream->kind == RECORD_INTERLATENCY && i < log->pipeline->pad_count;
	     i++) {
		struct pad *pad = log->pipeline->pads[i];
		const char *rest = text_after(stream->texts[0], pad->element->name);
		if (rest && *rest == '_' && !strcmp(rest + 1, pad->name))
			return pad;
	}
	return NULL;
}

static void link_by_order(const struct log *log, enum record_kind kind)
{
	for (size_t i = 0; i < log->stream_count; i++) {
		const struct record_stream *stream = log->streams[i];
		if (stream->kind != kind || !stream->pad || stream->pad->pulled ||
		    stream->pad->element->role == ROLE_QUEUE)
			continue;
		struct element *element = stream->pad->element;
		if (!stream->previous && !follows_another_thread(log, stream))
			try_link(log->pipeline, origin_of(log, stream), element);
		/* Intervals begin at a pad's third push, so only pads that are in step compare. */
		else if (stream->previous &&
			 (kind != RECORD_SCHEDULETIME || stream->previous_records == 1))
			try_link(log->pipeline, stream->previous->pad, element);
	}
}

/* How far from a push of @pad the times of @stream begin, as a median. */
static int64_t timing_error(const struct record_stream *stream, const struct pad *pad)
{
	const struct series *times = stream->fields[0];
	int64_t errors[TIMING_SAMPLES];
	size_t count = MIN(times->count, TIMING_SAMPLES);
	if (!count || !pad->pushes.count)
		return INT64_MAX;
	for (size_t i = 0; i < count; i++) {
		struct reading reading = times->readings[i * times->count / count];
		int64_t start_ns = reading.at_ns - reading.value;
		errors[i] =
			llabs(pad->pushes.readings[series_nearest(&pad->pushes, start_ns)].at_ns -
			      start_ns);
	}
	return select_nth(errors, count, count / 2);
}

static void link_by_timing(struct pipeline *pipeline, const struct record_stream *stream)
{
	struct element *element = stream->pad->element;
	struct pad *best = NULL;
	int64_t least_ns = TIMING_TOLERANCE_NS;
	for (size_t i = 0; i < pipeline->pad_count; i++) {
		struct pad *pad = pipeline->pads[i];
		int64_t error_ns = is_loose(pad) && !leads_to(element, pad->element)
					   ? timing_error(stream, pad)
					   : INT64_MAX;
		if (error_ns < least_ns) {
			least_ns = error_ns;
			best = pad;
		}
	}
	try_link(pipeline, best, element);
}

/* Where only one pad is left that could feed @element, in @thread unless that is 0. */
static void link_by_elimination(struct pipeline *pipeline, struct element *element, uint64_t thread)
{
	struct pad *found = NULL;
	for (size_t i = 0; i < pipeline->pad_count; i++) {
		struct pad *pad = pipeline->pads[i];
		if (!is_loose(pad) || leads_to(element, pad->element) ||
		    (thread && pad->element->thread != thread))
			continue;
		if (found)
			return;
		found = pad;
	}
	try_link(pipeline, found, element);
}

static void find_links(const struct log *log)
{
	/* From the kind that leaves out fewest pads. proctime leaves out too many to be used. */
	static const enum record_kind kinds[] = { RECORD_BUFFER, RECORD_SCHEDULETIME,
						  RECORD_INTERLATENCY, RECORD_ELEMENT_LATENCY };
	struct pipeline *pipeline = log->pipeline;
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		link_by_order(log, kinds[i]);
	if (!pipeline->link_count)
		return;
	for (size_t i = 0; i < log->stream_count; i++) {
		const struct record_stream *stream = log->streams[i];
		if (is_element_time(stream) && wants_input(stream->pad->element))
			link_by_timing(pipeline, stream);
	}
	for (size_t i = 0; i < pipeline->element_count; i++) {
		struct element *element = pipeline->elements[i];
		if (wants_input(element) && element->role == ROLE_SINK)
			link_by_elimination(pipeline, element, element->thread);
	}
	for (size_t i = 0; i < pipeline->element_count; i++) {
		struct element *element = pipeline->elements[i];
		if (wants_input(element) && element->role == ROLE_QUEUE)
			link_by_elimination(pipeline, element, 0);
	}
}

/*
 * proctime runs from the latest push into an element, so it is the element's own time only if
 * nothing else ran in the thread meanwhile. element-latency follows one buffer, and so is the true
 * wait in a queue.
 */
static struct error *add_element_times(const struct record_stream *stream)
{
	struct pad *pad = stream->pad;
	struct element *element = pad->element;
	const struct series *logged = stream->fields[0];
	if (stream->kind == RECORD_ELEMENT_LATENCY ||
	    (element->role != ROLE_QUEUE && !overlaps_often(stream) && !pad->held.count))
		pad->held = series_borrow(logged);
	if (element->role == ROLE_QUEUE || element->work.count)
		return NULL;
	element->clipped = overlaps_often(stream);
	if (!element->clipped) {
		element->work = series_borrow(logged);
		return NULL;
	}
	element->work = (struct series){ 0 };
	const struct series *overlaps = &stream->overlaps;
	for (size_t i = 0, next = 0; i < logged->count; i++) {
		struct reading time = logged->readings[i];
		if (next < overlaps->count && overlaps->readings[next].at_ns == time.at_ns)
			time = overlaps->readings[next++];
		TRY(series_add(&element->work, time.at_ns, time.value));
	}
	return NULL;
}

static int64_t left_source_ns(struct reading since_source)
{
	return since_source.at_ns - since_source.value;
}

/* A buffer is known at both pads by when it left its source, or, if none is lost, by its place. */
static struct error *hold_by_latency(struct pad *out, const struct pad *in)
{
	const struct series *after = &out->since_source, *before = &in->since_source;
	out->held = (struct series){ 0 };
	for (size_t i = 0, match = 0; i < after->count; i++) {
		int64_t left_ns = left_source_ns(after->readings[i]);
		if (before->count == after->count)
			match = i;
		while (before->count != after->count && match + 1 < before->count &&
		       llabs(left_source_ns(before->readings[match + 1]) - left_ns) <=
			       llabs(left_source_ns(before->readings[match]) - left_ns))
			match++;
		int64_t held_ns = after->readings[i].value - before->readings[match].value;
		if (held_ns >= 0)
			TRY(series_add(&out->held, after->readings[i].at_ns, held_ns));
	}
	return NULL;
}

/* A queue keeps the order, so if it lost nothing the nth buffer out is the nth in. */
static struct error *hold_by_order(struct pad *out, const struct pad *in)
{
	out->held = (struct series){ 0 };
	for (size_t i = 0; i < out->pushes.count; i++) {
		int64_t at_ns = out->pushes.readings[i].at_ns;
		TRY(series_add(&out->held, at_ns, MAX(at_ns - in->pushes.readings[i].at_ns, 0)));
	}
	return NULL;
}

static struct error *find_held(struct pad *out)
{
	const struct element *element = out->element;
	if (out->held.count || !out->is_src || element->input_count != 1)
		return NULL;
	const struct pad *in = element->inputs[0]->from;
	if (in->element->role == ROLE_SOURCE && out->since_source.count)
		out->held = series_borrow(&out->since_source);
	else if (in->since_source.count && out->since_source.count)
		return hold_by_latency(out, in);
	else if (element->role == ROLE_QUEUE && in->pushes.count == out->pushes.count &&
		 in->uncounted == out->uncounted)
		return hold_by_order(out, in);
	return NULL;
}

/* More went in than came out, and than the queue ever held: it leaks. */
static struct error *find_leak(struct pipeline *pipeline, const struct pad *out)
{
	struct element *queue = out->element;
	const struct series *levels = &out->levels[LEVEL_BUFFERS];
	if (!levels->count || queue->input_count != 1)
		return NULL;
	const struct pad *in = queue->inputs[0]->from;
	struct reading last = levels->readings[levels->count - 1];
	struct window so_far = { pipeline->times.first_ns, last.at_ns };
	int64_t missing = series_sums(&in->pushes, so_far).count + in->uncounted -
			  (int64_t)levels->count - last.value;
	if (missing <= series_sums(levels, so_far).max + 2)
		return NULL;
	queue->leaky = true;
	return series_add(&queue->drops[DROP_FULL], last.at_ns, missing);
}

struct error *log_infer_flow(struct log *log)
{
	struct pipeline *pipeline = log->pipeline;
	if (log->stream_count <= MAX_INFERRED_SERIES) {
		find_queues(log);
		find_links(log);
	} else {
		strlist_addf(
			&pipeline->warnings,
			"with more than %d series, no links or queues are inferred, so a queue "
			"may be blamed; use the tracers' filter",
			MAX_INFERRED_SERIES);
	}
	for (size_t i = 0; i < log->stream_count; i++) {
		if (is_element_time(log->streams[i]))
			TRY(add_element_times(log->streams[i]));
	}
	for (size_t i = 0; i < pipeline->pad_count; i++) {
		TRY(find_held(pipeline->pads[i]));
		TRY(find_leak(pipeline, pipeline->pads[i]));
	}
	return NULL;
}
