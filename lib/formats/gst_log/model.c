#include "formats/gst_log/log.h"

#include "base/clock.h"
#include "formats/format.h"

#include <ctype.h>
#include <stdio.h>

#define RUSAGE_PERIOD_NS (100 * NS_PER_MS)
#define UNLOGGED_INTERVALS 2 /* N pushes give N - 2 scheduletime records */

/* Names to things. */
struct directory {
	struct names names;
	void **items;
	size_t count;
};

struct builder {
	struct log *log;
	struct pipeline *pipeline;
	struct directory elements;
	struct directory flat_pads;    /* "element_pad" */
	struct directory mangled_pads; /* the same, with "_" for "-" */
	struct directory indexed;      /* the stats tracer's: "e3", "p7" */
};

static void builder_deinit(struct builder *builder)
{
	struct directory *all[] = { &builder->elements, &builder->flat_pads, &builder->mangled_pads,
				    &builder->indexed };
	for (size_t i = 0; i < ARRAY_SIZE(all); i++) {
		names_deinit(&all[i]->names);
		free(all[i]->items);
	}
}

/* Valid until the next look-up. */
static void **look_up(struct directory *directory, const char *name)
{
	uint32_t id = names_intern(&directory->names, name, strlen(name));
	if (id == directory->count)
		*ARRAY_PUSH(directory->items, directory->count) = NULL;
	return &directory->items[id];
}

static struct element *element_named(struct builder *builder, const char *name)
{
	void **slot = look_up(&builder->elements, name);
	if (!*slot)
		*slot = pipeline_add_element(builder->pipeline, name);
	return *slot;
}

static struct pad *pad_named(struct builder *builder, struct element *element, const char *name)
{
	struct pad *pad = element_find_pad(element, name);
	if (pad)
		return pad;
	pad = pipeline_add_pad(builder->pipeline, name);
	pad->is_src = !strstr(name, "sink");
	element_adopt(element, pad);
	AUTO_FREE char *flat = xasprintf("%s_%s", element->name, name);
	*look_up(&builder->flat_pads, flat) = pad;
	for (char *dash = flat; (dash = strchr(dash, '-'));)
		*dash = '_';
	*look_up(&builder->mangled_pads, flat) = pad;
	return pad;
}

static struct pad *pad_split_at(struct builder *builder, const char *text, const char *separator)
{
	if (!separator)
		return pad_named(builder, element_named(builder, text), "src");
	AUTO_FREE char *element = xstrndup(text, separator - text);
	return pad_named(builder, element_named(builder, element), separator + 1);
}

/* The underscore in "element_pad" before the pad's name, going by the usual pad templates. */
static const char *find_separator(struct builder *builder, const char *flat)
{
	static const char *const templates[] = {
		"_send_rtp_src", "_send_rtcp_src", "_recv_rtp_src", "_src",  "_sink",
		"_video",	 "_audio",	   "_subtitle",	    "_text",
	};
	size_t length = strlen(flat);
	while (length && (isdigit((unsigned char)flat[length - 1]) || flat[length - 1] == '_'))
		length--;
	for (size_t i = 0; i < ARRAY_SIZE(templates); i++) {
		size_t size = strlen(templates[i]);
		if (length > size && !memcmp(flat + length - size, templates[i], size))
			return flat + length - size;
	}
	for (const char *at = flat + strlen(flat); at > flat; at--) {
		uint32_t id;
		if (*at == '_' && names_find(&builder->elements.names, flat, at - flat, &id))
			return at;
	}
	return strrchr(flat, '_');
}

static struct pad *pad_from_flat(struct builder *builder, const char *flat, bool mangled)
{
	struct pad *pad = *look_up(&builder->flat_pads, flat);
	if (!pad && mangled)
		pad = *look_up(&builder->mangled_pads, flat);
	return pad ? pad : pad_split_at(builder, flat, find_separator(builder, flat));
}

/* For an element that has just one. */
static struct pad *only_src_pad(struct builder *builder, const char *name)
{
	struct element *element = element_named(builder, name);
	for (size_t i = 0; i < element->pad_count; i++) {
		if (element->pads[i]->is_src)
			return element->pads[i];
	}
	return pad_named(builder, element, "src");
}

static void **indexed(struct builder *builder, char kind, int64_t index)
{
	char name[24];
	snprintf(name, sizeof(name), "%c%lld", kind, (long long)index);
	return look_up(&builder->indexed, name);
}

static void declare(struct builder *builder, const struct declaration *declared)
{
	struct element *parent = *indexed(builder, 'e', declared->parent);
	if (declared->kind == RECORD_NEW_ELEMENT) {
		struct element *element = pipeline_add_element(builder->pipeline, declared->name);
		*look_up(&builder->elements, declared->name) = element;
		*indexed(builder, 'e', declared->index) = element;
		element->factory = declared->type;
		element->role = declared->is_bin ? ROLE_BIN : ROLE_OTHER;
		element_set_bin(element, parent);
	} else if (declared->kind == RECORD_NEW_PAD && parent) {
		struct pad *pad = pad_named(builder, parent, declared->name);
		pad->is_src = declared->is_src;
		*indexed(builder, 'p', declared->index) = pad;
	} else if (declared->kind == RECORD_ACCEPTED_CAPS) {
		struct pad *pad = *indexed(builder, 'p', declared->index);
		char *caps = arena_strdup(&builder->pipeline->arena, declared->name), *to = caps;
		for (const char *from = caps; (*to = *from); from++)
			to += *from != '\\';
		if (pad)
			pad->caps = caps;
	}
}

static struct pad *stats_pad(struct builder *builder, const struct record_stream *stream)
{
	struct pad *pad = *indexed(builder, 'p', strtoll(stream->texts[0], NULL, 10));
	struct pad *peer = *indexed(builder, 'p', stream->numbers[0]);
	if (!pad) {
		AUTO_FREE char *name = xasprintf("pad-%s", stream->texts[0]);
		return pad_named(builder, element_named(builder, "(undeclared)"), name);
	}
	if (peer && !pad->is_src && peer->is_src) {
		peer->pulled = true;
		pipeline_link(builder->pipeline, peer, pad->element, pad->name, 0);
		return peer;
	}
	if (peer)
		pipeline_link(builder->pipeline, pad, peer->element, peer->name, 0);
	return pad;
}

/* Of several series that have a reading for each push, the fullest tells most. */
static void offer_pushes(struct pad *pad, const struct series *series, int64_t uncounted)
{
	if (pad->has_bytes || (int64_t)series->count + uncounted <=
				      (int64_t)pad->pushes.count + pad->uncounted - !uncounted)
		return;
	pad->pushes = series_borrow(series);
	pad->uncounted = uncounted;
}

static struct error *add_buffers(struct builder *builder, struct record_stream *stream)
{
	struct pad *pad = stream->pad =
		stream->kind == RECORD_STATS_BUFFER
			? stats_pad(builder, stream)
			: pad_split_at(builder, stream->texts[0], strrchr(stream->texts[0], ':'));
	pad->pushes = series_borrow(stream->fields[0]);
	pad->opaque_lists = stream->garbled;
	pad->has_bytes = !stream->garbled;
	pad->pulled |= !pad->is_src;
	return NULL;
}

static struct error *add_detections(struct builder *builder, struct record_stream *stream)
{
	stream->pad = pad_split_at(builder, stream->texts[1], strrchr(stream->texts[1], ':'));
	return NULL;
}

static struct error *add_element_time(struct builder *builder, struct record_stream *stream)
{
	stream->pad = stream->kind == RECORD_PROCTIME
			      ? only_src_pad(builder, stream->texts[0])
			      : pad_named(builder, element_named(builder, stream->texts[0]),
					  stream->texts[1]);
	stream->pad->element->thread = stream->thread;
	offer_pushes(stream->pad, stream->fields[0], 0);
	return NULL;
}

static struct error *add_levels(struct builder *builder, struct record_stream *stream)
{
	static const int limit_numbers[LEVELS] = { 3, 1, 5 };
	struct pad *pad = stream->pad = only_src_pad(builder, stream->texts[0]);
	pad->element->role = ROLE_QUEUE;
	for (int level = 0; level < LEVELS; level++) {
		pad->levels[level] = series_borrow(stream->fields[level]);
		pad->limits[level] = MAX(stream->numbers[limit_numbers[level]], 0);
	}
	pad->limits_unknown = stream->numbers[limit_numbers[LEVEL_BUFFERS]] == RECORD_UNSET;
	offer_pushes(pad, stream->fields[0], 0);
	return NULL;
}

static void add_route(struct builder *builder, struct record_stream *stream, struct pad *origin)
{
	stream->pad->is_src = false;
	stream->pad->element->role = ROLE_SINK;
	stream->pad->element->thread = stream->thread;
	pipeline_add_route(builder->pipeline, origin, stream->pad->element)->latency =
		series_borrow(stream->fields[0]);
}

static struct error *add_latency(struct builder *builder, struct record_stream *stream)
{
	const char *const *texts = stream->texts;
	struct pad *origin = pad_named(builder, element_named(builder, texts[0]), texts[1]);
	origin->element->role = ROLE_SOURCE;
	stream->pad = pad_named(builder, element_named(builder, texts[2]), texts[3]);
	add_route(builder, stream, origin);
	return NULL;
}

static struct error *add_pad_latency(struct builder *builder, struct record_stream *stream)
{
	struct pad *origin = pad_from_flat(builder, stream->texts[0], false);
	origin->element->role = ROLE_SOURCE;
	stream->pad = pad_from_flat(builder, stream->texts[1], false);
	add_route(builder, stream, origin);
	return NULL;
}

static struct error *add_interlatency(struct builder *builder, struct record_stream *stream)
{
	struct pad *origin = pad_from_flat(builder, stream->texts[0], false);
	struct pad *pad = stream->pad = pad_from_flat(builder, stream->texts[1], false);
	origin->element->role = ROLE_SOURCE;
	if (!pad->is_src) {
		add_route(builder, stream, origin);
	} else if (stream->fields[0]->count > pad->since_source.count) {
		pad->since_source = series_borrow(stream->fields[0]);
		offer_pushes(pad, stream->fields[0], 0);
	}
	return NULL;
}

static struct error *add_intervals(struct builder *builder, struct record_stream *stream)
{
	struct pad *pad = stream->pad = pad_from_flat(builder, stream->texts[0], false);
	pad->intervals = series_borrow(stream->fields[0]);
	pad->pulled |= !pad->is_src;
	offer_pushes(pad, stream->fields[0], UNLOGGED_INTERVALS);
	return NULL;
}

static struct error *add_counted(struct builder *builder, struct record_stream *stream)
{
	struct pad *pad = stream->pad = pad_from_flat(builder, stream->texts[0], true);
	pad->pulled |= !pad->is_src;
	*(stream->kind == RECORD_FRAMERATE ? &pad->counted_buffers : &pad->counted_bits) =
		series_borrow(stream->fields[0]);
	return NULL;
}

static struct error *add_liveness(struct builder *builder, struct record_stream *stream)
{
	element_named(builder, stream->texts[0])->live = stream->numbers[0];
	return NULL;
}

static struct error *add_drops(struct builder *builder, struct record_stream *stream)
{
	struct element *element = element_named(builder, stream->texts[0]);
	const struct series *running = stream->fields[0];
	int64_t before = 0;
	for (size_t i = 0; i < running->count; before = running->readings[i++].value)
		TRY(series_add(&element->drops[DROP_LATE], running->readings[i].at_ns,
			       MAX(running->readings[i].value - before, 0)));
	return NULL;
}

/* The first sample is the mean since the machine started. */
static struct error *add_cpu(struct builder *builder, struct record_stream *stream)
{
	const struct series *loads = stream->fields[0];
	struct gauge *cpu = pipeline_add_cpu(builder->pipeline, strtol(stream->texts[0], NULL, 10));
	if (loads->count > 1)
		cpu->load = (struct series){ loads->readings + 1, loads->count - 1 };
	return NULL;
}

/* With procps 4 the tracer reads the wrong columns of top: the TID, 0, and the priority. */
static struct error *add_monitored_thread(struct builder *builder, struct record_stream *stream)
{
	int64_t tid = NOT_SET;
	bool bogus = text_to_int(stream->texts[0], &tid);
	struct gauge *thread =
		pipeline_add_thread(builder->pipeline, stream->texts[0], bogus ? tid : NOT_SET);
	thread->bogus = bogus;
	if (!bogus)
		thread->load = series_borrow(stream->fields[0]);
	return NULL;
}

static const char *name_of_thread(struct builder *builder, const char *address)
{
	uint64_t thread = strtoull(address, NULL, 10);
	for (size_t i = 0; i < builder->log->stream_count; i++) {
		const struct record_stream *stream = builder->log->streams[i];
		if (stream->thread == thread && stream->pad && stream->pad->is_src)
			return arena_printf(&builder->pipeline->arena, "%s (runs %s)", address,
					    stream->pad->element->name);
	}
	return address;
}

/* The records give the time used since the start, at every hook. */
static struct error *add_rusage(struct builder *builder, struct record_stream *stream)
{
	struct pipeline *pipeline = builder->pipeline;
	struct gauge *gauge = &pipeline->process;
	if (stream->kind == RECORD_THREAD_RUSAGE)
		gauge = pipeline_add_thread(pipeline, name_of_thread(builder, stream->texts[0]),
					    NOT_SET);
	const struct series *used = stream->fields[0];
	struct reading before = { 0 };
	for (size_t i = 0; i < used->count; i++) {
		struct reading now = { used->readings[i].at_ns,
				       MAX(used->readings[i].value, before.value) };
		int64_t left_ns = used->readings[used->count - 1].at_ns - now.at_ns;
		if (i + 1 < used->count &&
		    MIN(now.at_ns - before.at_ns, 2 * left_ns) < RUSAGE_PERIOD_NS)
			continue;
		TRY(gauge_add(gauge, now.at_ns, now.value - before.value,
			      now.at_ns - before.at_ns));
		before = now;
	}
	return NULL;
}

/* Records that spell names exactly come first, since they tell how to read the others. */
static const struct {
	enum record_kind kind;
	struct error *(*add)(struct builder *builder, struct record_stream *stream);
} steps[] = {
	{ RECORD_STATS_BUFFER, add_buffers },
	{ RECORD_BUFFER, add_buffers },
	{ RECORD_DETECTIONS, add_detections },
	{ RECORD_LATENCY, add_latency },
	{ RECORD_ELEMENT_LATENCY, add_element_time },
	{ RECORD_REPORTED_LATENCY, add_liveness },
	{ RECORD_QUEUELEVEL, add_levels },
	{ RECORD_PROCTIME, add_element_time },
	{ RECORD_PAD_LATENCY, add_pad_latency },
	{ RECORD_INTERLATENCY, add_interlatency },
	{ RECORD_SCHEDULETIME, add_intervals },
	{ RECORD_FRAMERATE, add_counted },
	{ RECORD_BITRATE, add_counted },
	{ RECORD_BUFFERDROP, add_drops },
	{ RECORD_CPUUSAGE, add_cpu },
	{ RECORD_THREADMONITOR, add_monitored_thread },
	{ RECORD_THREAD_RUSAGE, add_rusage },
	{ RECORD_PROC_RUSAGE, add_rusage },
};

static bool has_lost_name(const struct record_stream *stream)
{
	for (int i = 0; i < RECORD_MAX_TEXTS && stream->texts[i]; i++) {
		if (strstr(stream->texts[i], "(null)"))
			return stream->kind == RECORD_INTERLATENCY ||
			       stream->kind == RECORD_LATENCY ||
			       stream->kind == RECORD_PAD_LATENCY ||
			       stream->kind == RECORD_ELEMENT_LATENCY;
	}
	return false;
}

static void point_rows_at_pads(const struct log *log)
{
	struct buffer_row *buffers = log->pipeline->buffers.data;
	for (size_t i = 0; i < log->pipeline->buffer_count; i++)
		buffers[i].pad = log->streams[buffers[i].pad]->pad->index;
	struct detection_row *detections = log->pipeline->detections.data;
	for (size_t i = 0; i < log->pipeline->detection_count; i++)
		detections[i].pad = log->streams[detections[i].pad]->pad->index;
}

static struct error *build_model(struct log *log)
{
	CLEANUP(builder_deinit) struct builder builder = { log, log->pipeline };
	for (size_t i = 0; i < log->declaration_count; i++)
		declare(&builder, &log->declarations[i]);
	bool present[RECORD_KINDS] = { 0 }, names_lost = false;
	for (size_t step = 0; step < ARRAY_SIZE(steps); step++) {
		for (size_t i = 0; i < log->stream_count; i++) {
			struct record_stream *stream = log->streams[i];
			if (stream->kind != steps[step].kind)
				continue;
			present[stream->kind] = true;
			if (has_lost_name(stream))
				names_lost = true;
			else
				TRY(steps[step].add(&builder, stream));
		}
	}
	point_rows_at_pads(log);
	if (names_lost || (present[RECORD_INTERLATENCY] &&
			   (present[RECORD_LATENCY] || present[RECORD_PAD_LATENCY] ||
			    present[RECORD_ELEMENT_LATENCY])))
		strlist_add(&log->pipeline->warnings,
			    "its latencies are unreliable: the interlatency and latency tracers "
			    "corrupt each other's records, so use one of them at a time");
	return NULL;
}

static struct error *read_log(struct capture_files *files, struct parts *parts)
{
	struct input *input = files->input;
	CLEANUP(log_deinit) struct log log = { pipeline_create(ORIGIN_LOG) };
	TRY(log_collect(&log, input));
	if (!log.stream_count)
		return error_new(
			"%s is a GStreamer log, but %s; run with GST_DEBUG=GST_TRACER:7 "
			"and, for example, GST_TRACERS=\"latency(flags=pipeline+element)\"",
			input_name(input),
			log.pipeline->damaged_lines ? "none of its records can be read"
						    : "no tracer measured anything");
	TRY(error_prefix(build_model(&log), "%s", input_name(input)));
	TRY(error_prefix(log_infer_flow(&log), "%s", input_name(input)));
	pipeline_finish(log.pipeline);
	parts_take_pipeline(parts, TAKE(log.pipeline), input_name(input));
	return NULL;
}

const struct format gst_log_format = { PART_PIPELINE, log_sniff, read_log };
