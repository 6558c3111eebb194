#include "formats/gst_plugin/loader.h"

#include "base/text.h"

#include <inttypes.h>

static void **slot_of(struct id_map *map, uint64_t id)
{
	uint32_t index = names_intern(&map->ids, (const char *)&id, sizeof(id));
	if (index == map->count)
		*ARRAY_PUSH(map->items, map->count) = NULL;
	return &map->items[index];
}

static int64_t value(const struct plugin_loader *loader, int field)
{
	return MIN(MAX((int64_t)loader->record->values[field], NOT_SET), SUM_LIMIT);
}

static int64_t signed_value(const struct plugin_loader *loader, int field)
{
	return MIN(MAX((int64_t)loader->record->values[field], -SUM_LIMIT), SUM_LIMIT);
}

static const char *text(const struct plugin_loader *loader, int field)
{
	return text_or(tracer_reader_string(loader->reader, loader->record->values[field]),
		       UNNAMED);
}

static const char *kept_text(const struct plugin_loader *loader, int field)
{
	return arena_strdup(&loader->pipeline->arena, text(loader, field));
}

static struct element *element_in(struct plugin_loader *loader, int field)
{
	void **slot = slot_of(&loader->elements, loader->record->values[field]);
	if (!*slot) {
		*slot = pipeline_add_element(loader->pipeline, UNNAMED);
		*ARRAY_PUSH(loader->dropped, loader->dropped_count) = (struct drop_totals){ 0 };
	}
	return *slot;
}

static struct pad *pad_in(struct plugin_loader *loader, int field)
{
	void **slot = slot_of(&loader->pads, loader->record->values[field]);
	if (!*slot) {
		struct pad *pad = *slot = pipeline_add_pad(loader->pipeline, UNNAMED);
		pad->is_src = pad->has_bytes = true;
	}
	return *slot;
}

/* Leaves out what was not measured. */
static struct error *add(const struct plugin_loader *loader, struct series *series, int field)
{
	int64_t measured = value(loader, field);
	return measured == NOT_SET ? NULL : series_add(series, loader->record->time_ns, measured);
}

static struct error *on_START(struct plugin_loader *loader)
{
	if (value(loader, GSTREC_START_VERSION) > GSTREC_VERSION)
		return error_new("its records are of version %" PRId64 ", and this program reads "
				 "version %d; use a newer boardprof",
				 value(loader, GSTREC_START_VERSION), GSTREC_VERSION);
	loader->pipeline->is_version_1 = value(loader, GSTREC_START_VERSION) == 1;
	loader->pipeline->version = kept_text(loader, GSTREC_START_GSTREAMER);
	loader->pipeline->counts_drops |= value(loader, GSTREC_START_TRACERS) & GSTREC_BUFFERDROP;
	return NULL;
}

/* A process's own file has one too, for each window that somebody else took. */
static struct error *on_WINDOW(struct plugin_loader *loader)
{
	if (!loader->pipeline->version && !loader->lacks_files)
		loader->window_ns = loader->record->time_ns;
	return on_START(loader);
}

static struct error *on_ELEMENT(struct plugin_loader *loader)
{
	static const enum element_role roles[] = {
		[GSTREC_IS_SOURCE] = ROLE_SOURCE,
		[GSTREC_IS_SINK] = ROLE_SINK,
		[GSTREC_IS_QUEUE] = ROLE_QUEUE,
		[GSTREC_IS_BIN] = ROLE_BIN,
	};
	struct element *element = element_in(loader, GSTREC_ELEMENT_ID);
	uint64_t kind = value(loader, GSTREC_ELEMENT_KIND);
	int64_t flags = value(loader, GSTREC_ELEMENT_FLAGS);
	element->name = kept_text(loader, GSTREC_ELEMENT_NAME);
	element->factory = kept_text(loader, GSTREC_ELEMENT_FACTORY);
	element->role = kind < ARRAY_SIZE(roles) ? roles[kind] : ROLE_OTHER;
	element->live |= flags & GSTREC_LIVE;
	element->synced |= flags & GSTREC_SYNCED;
	element->leaky |= flags & GSTREC_LEAKY;
	element->receives |= flags & GSTREC_RECEIVES;
	element->application |= flags & GSTREC_APPLICATION;
	element->takes_unseen |= flags & GSTREC_TAKES_UNSEEN;
	if (value(loader, GSTREC_ELEMENT_BIN))
		element_set_bin(element, element_in(loader, GSTREC_ELEMENT_BIN));
	return NULL;
}

static struct error *on_PAD(struct plugin_loader *loader)
{
	struct pad *pad = pad_in(loader, GSTREC_PAD_ID);
	pad->name = kept_text(loader, GSTREC_PAD_NAME);
	pad->is_src = value(loader, GSTREC_PAD_IS_SRC);
	if (!pad->element)
		element_adopt(element_in(loader, GSTREC_PAD_ELEMENT), pad);
	return NULL;
}

static struct error *on_LINK(struct plugin_loader *loader)
{
	struct late_link link = { pad_in(loader, GSTREC_LINK_SRC), NULL, loader->record->time_ns };
	if (value(loader, GSTREC_LINK_SINK)) {
		link.sink = pad_in(loader, GSTREC_LINK_SINK);
		*ARRAY_PUSH(loader->links, loader->link_count) = link;
	}
	return NULL;
}

static double frames_per_s_of(const char *caps)
{
	static const char key[] = " framerate=(fraction)";
	const char *found = strstr(caps, key);
	if (!found)
		return 0;
	char *slash;
	long frames = strtol(found + strlen(key), &slash, 10);
	long seconds = *slash == '/' ? strtol(slash + 1, NULL, 10) : 0;
	return frames > 0 && seconds > 0 ? (double)frames / (double)seconds : 0;
}

static struct error *on_CAPS(struct plugin_loader *loader)
{
	struct pad *pad = pad_in(loader, GSTREC_CAPS_PAD);
	pad->caps = kept_text(loader, GSTREC_CAPS_TEXT);
	double rate = frames_per_s_of(pad->caps);
	if (rate > 0 && (pad->frames_per_s <= 0 || rate < pad->frames_per_s))
		pad->frames_per_s = rate;
	return NULL;
}

static struct error *on_STATE(struct plugin_loader *loader)
{
	(void)loader;
	return NULL;
}

static struct error *on_WORK(struct plugin_loader *loader)
{
	struct element *element = element_in(loader, GSTREC_WORK_ELEMENT);
	bool is_sample = value(loader, GSTREC_WORK_BUFFERS) > 0;
	if (is_sample) {
		element->changed_thread |=
			element->thread && element->thread != (uint64_t)loader->record->tid;
		element->thread = (uint64_t)loader->record->tid;
	}
	TRY(add(loader, is_sample ? &element->work : &element->side_work, GSTREC_WORK_WALL_NS));
	if (value(loader, GSTREC_WORK_WAIT_NS))
		TRY(add(loader, &element->wait, GSTREC_WORK_WAIT_NS));
	return add(loader, &element->cpu, GSTREC_WORK_CPU_NS);
}

struct series *plugin_loader_cpu_waits(struct plugin_loader *loader, uint64_t tid)
{
	void **slot = slot_of(&loader->cpu_waits, tid);
	if (!*slot)
		*slot = pipeline_add_logged(loader->pipeline);
	return *slot;
}

static struct error *on_CPU_WAIT(struct plugin_loader *loader)
{
	TRY(add(loader, plugin_loader_cpu_waits(loader, loader->record->tid), GSTREC_CPU_WAIT_NS));
	return add(loader, &element_in(loader, GSTREC_CPU_WAIT_ELEMENT)->cpu_wait,
		   GSTREC_CPU_WAIT_NS);
}

static void add_parent(struct plugin_loader *loader, struct pad *pad, int from_field,
		       int held_field)
{
	if (value(loader, held_field) == NOT_SET)
		return;
	struct parent_push parent = { loader->record->time_ns, value(loader, held_field),
				      pad_in(loader, from_field) };
	*ARRAY_PUSH(pad->parents, pad->parent_count) = parent;
}

static struct error *on_PUSH(struct plugin_loader *loader)
{
	struct pad *pad = pad_in(loader, GSTREC_PUSH_PAD);
	int64_t at_ns = loader->record->time_ns, sequence = value(loader, GSTREC_PUSH_SEQUENCE);
	if (pad->pushes.count && sequence == pad->sequence + 1)
		TRY(series_add(&pad->intervals, at_ns,
			       at_ns - pad->pushes.readings[pad->pushes.count - 1].at_ns));
	pad->sequence = sequence;
	pad->unstamped += value(loader, GSTREC_PUSH_PTS) == NOT_SET;
	add_parent(loader, pad, GSTREC_PUSH_PARENT_PAD, GSTREC_PUSH_HELD_NS);
	if (value(loader, GSTREC_PUSH_BUFFERS) != 1)
		TRY(series_add(&pad->list_extra, at_ns, value(loader, GSTREC_PUSH_BUFFERS) - 1));
	TRY(add(loader, &pad->pushes, GSTREC_PUSH_BYTES));
	return add(loader, &pad->held, GSTREC_PUSH_HELD_NS);
}

static struct error *on_JOIN(struct plugin_loader *loader)
{
	struct pad *pad = pad_in(loader, GSTREC_JOIN_PAD);
	add_parent(loader, pad, GSTREC_JOIN_PARENT_PAD, GSTREC_JOIN_HELD_NS);
	return add(loader, &pad->joined, GSTREC_JOIN_HELD_NS);
}

static struct error *on_AGE(struct plugin_loader *loader)
{
	return series_add(&pad_in(loader, GSTREC_AGE_PAD)->ages, loader->record->time_ns,
			  signed_value(loader, GSTREC_AGE_NS));
}

static struct error *on_TAKE(struct plugin_loader *loader)
{
	return add(loader, &element_in(loader, GSTREC_TAKE_ELEMENT)->taken, GSTREC_TAKE_HELD_NS);
}

static struct error *on_CROSSING(struct plugin_loader *loader)
{
	struct pad *pad = pad_in(loader, GSTREC_CROSSING_PAD);
	int64_t flags = value(loader, GSTREC_CROSSING_FLAGS);
	/* A source that feeds a sink directly has both kinds; it counts as the receiver. */
	if (!pad->crossing_count) {
		pad->sends = flags & GSTREC_LEAVES;
		pad->crosses_in_order = flags & GSTREC_IN_ORDER;
	}
	if (pad->sends == !!(flags & GSTREC_LEAVES))
		*ARRAY_PUSH(pad->crossings, pad->crossing_count) =
			(struct crossing){ loader->record->time_ns,
					   loader->record->values[GSTREC_CROSSING_KEY] };
	return NULL;
}

static struct error *on_LOSS(struct plugin_loader *loader)
{
	return series_add(&element_in(loader, GSTREC_LOSS_ELEMENT)->lost_packets,
			  loader->record->time_ns, signed_value(loader, GSTREC_LOSS_PACKETS));
}

static struct error *on_LATENCY(struct plugin_loader *loader)
{
	struct pad *origin = pad_in(loader, GSTREC_LATENCY_ORIGIN_PAD);
	struct element *sink = element_in(loader, GSTREC_LATENCY_SINK);
	void **slot = slot_of(&loader->routes, (uint64_t)origin->index << 32 | sink->index);
	struct latency_route *route =
		*slot ? *slot : pipeline_add_route(loader->pipeline, origin, sink);
	*slot = route;
	/* Its PUSH is the pad's latest, unless that was lost. */
	const struct pad *by = pad_in(loader, GSTREC_LATENCY_PAD);
	if (by->pushes.count && by->sequence == value(loader, GSTREC_LATENCY_SEQUENCE))
		*ARRAY_PUSH(route->arrivals, route->arrival_count) =
			(struct sink_arrival){ by->pushes.readings[by->pushes.count - 1].at_ns,
					       MAX(value(loader, GSTREC_LATENCY_NS), 0),
					       loader->record->time_ns, by };
	TRY(add(loader, &route->latency, GSTREC_LATENCY_NS));
	return add(loader, &route->in_sink, GSTREC_LATENCY_SINK_NS);
}

static struct error *on_QUEUE(struct plugin_loader *loader)
{
	struct pad *pad = pad_in(loader, GSTREC_QUEUE_PAD);
	for (int level = 0; level < LEVELS; level++) {
		pad->limits[level] = MAX(value(loader, GSTREC_QUEUE_MAX_BUFFERS + level), 0);
		TRY(add(loader, &pad->levels[level], GSTREC_QUEUE_BUFFERS + level));
	}
	return NULL;
}

static struct error *on_DROP(struct plugin_loader *loader)
{
	int64_t reason = value(loader, GSTREC_DROP_REASON);
	enum drop_reason ours = reason == GSTREC_DROPPED_FULL	    ? DROP_FULL
				: reason == GSTREC_DROPPED_RATE	    ? DROP_RATE
				: reason == GSTREC_DROPPED_UNUSABLE ? DROP_UNUSABLE
								    : DROP_LATE;
	return add(loader, &element_in(loader, GSTREC_DROP_ELEMENT)->drops[ours],
		   GSTREC_DROP_BUFFERS);
}

static struct error *on_ELEMENT_TOTALS(struct plugin_loader *loader)
{
	struct element *element = element_in(loader, GSTREC_ELEMENT_TOTALS_ELEMENT);
	int64_t at_ns = loader->record->time_ns;
	series_add_total(&element->work,
			 (struct running_total){ at_ns, value(loader, GSTREC_ELEMENT_TOTALS_CALLS),
						 value(loader, GSTREC_ELEMENT_TOTALS_WALL_NS),
						 value(loader, GSTREC_ELEMENT_TOTALS_MAX_NS) });
	/* The total of the wall time includes the side work up to now. */
	series_add_total(&element->side_work, (struct running_total){ at_ns });
	int64_t cpu_ns = value(loader, GSTREC_ELEMENT_TOTALS_CPU_NS);
	if (cpu_ns != NOT_SET)
		series_add_total(&element->cpu, (struct running_total){ at_ns, .sum = cpu_ns });
	series_add_total(&element->wait,
			 (struct running_total){
				 at_ns, .sum = value(loader, GSTREC_ELEMENT_TOTALS_WAIT_NS) });
	series_add_total(&element->cpu_wait,
			 (struct running_total){
				 at_ns, .sum = value(loader, GSTREC_ELEMENT_TOTALS_CPU_WAIT_NS) });
	struct drop_totals *dropped = &loader->dropped[element->index];
	dropped->greatest = MAX(dropped->greatest, value(loader, GSTREC_ELEMENT_TOTALS_DROPPED));
	if (at_ns <= loader->window_ns)
		dropped->before_window = dropped->greatest;
	return NULL;
}

static struct error *on_PAD_TOTALS(struct plugin_loader *loader)
{
	struct pad *pad = pad_in(loader, GSTREC_PAD_TOTALS_PAD);
	int64_t at_ns = value(loader, GSTREC_PAD_TOTALS_LAST_NS);
	int64_t pushes = value(loader, GSTREC_PAD_TOTALS_PUSHES);
	if (!pad->pushes.total_count && pushes > 1)
		series_add_total(
			&pad->pushes,
			(struct running_total){ value(loader, GSTREC_PAD_TOTALS_FIRST_NS), 1 });
	series_add_total(
		&pad->pushes,
		(struct running_total){ at_ns, pushes, value(loader, GSTREC_PAD_TOTALS_BYTES) });
	series_add_total(&pad->list_extra,
			 (struct running_total){
				 at_ns, .sum = value(loader, GSTREC_PAD_TOTALS_BUFFERS) - pushes });
	pad->unmatched = MAX(pad->unmatched, value(loader, GSTREC_PAD_TOTALS_UNMATCHED));
	pad->pulled = value(loader, GSTREC_PAD_TOTALS_PULLED) == 1;
	return NULL;
}

static struct error *on_THREAD(struct plugin_loader *loader)
{
	int64_t tid = value(loader, GSTREC_THREAD_TID);
	void **slot = slot_of(&loader->threads, tid);
	struct gauge *thread = *slot ? *slot : pipeline_add_thread(loader->pipeline, "", tid);
	*slot = thread;
	if (strcmp(thread->name, text(loader, GSTREC_THREAD_NAME)))
		thread->name = kept_text(loader, GSTREC_THREAD_NAME);
	if (value(loader, GSTREC_THREAD_OWNER) > 0) {
		struct element *owner = element_in(loader, GSTREC_THREAD_OWNER);
		void **known = slot_of(&loader->workers, tid);
		owner->workers += *known != owner;
		*known = thread->owner = owner;
		TRY(add(loader, &owner->worker_cpu, GSTREC_THREAD_CPU_NS));
		TRY(add(loader, &owner->worker_cpu_wait, GSTREC_THREAD_CPU_WAIT_NS));
	}
	return gauge_add(thread, loader->record->time_ns, value(loader, GSTREC_THREAD_CPU_NS),
			 value(loader, GSTREC_THREAD_SPAN_NS));
}

static struct error *on_CPU(struct plugin_loader *loader)
{
	void **slot = slot_of(&loader->cpus, value(loader, GSTREC_CPU_NUMBER));
	if (!*slot)
		*slot = pipeline_add_cpu(loader->pipeline, value(loader, GSTREC_CPU_NUMBER));
	return gauge_add(*slot, loader->record->time_ns, value(loader, GSTREC_CPU_BUSY_TICKS),
			 value(loader, GSTREC_CPU_ALL_TICKS));
}

static struct error *on_TICK(struct plugin_loader *loader)
{
	TRY(add(loader, &loader->pipeline->resident_bytes, GSTREC_TICK_RESIDENT_BYTES));
	return gauge_add(&loader->pipeline->process, loader->record->time_ns,
			 value(loader, GSTREC_TICK_CPU_NS), value(loader, GSTREC_TICK_SPAN_NS));
}

static int64_t stamp(const struct plugin_loader *loader, int field)
{
	return MAX((int64_t)loader->record->values[field], NOT_SET);
}

static struct error *on_BUFFER(struct plugin_loader *loader)
{
	struct buffer_row row = {
		.at_ns = loader->record->time_ns,
		.pts_ns = stamp(loader, GSTREC_BUFFER_PTS),
		.dts_ns = stamp(loader, GSTREC_BUFFER_DTS),
		.duration_ns = stamp(loader, GSTREC_BUFFER_DURATION),
		.offset = stamp(loader, GSTREC_BUFFER_OFFSET),
		.bytes = value(loader, GSTREC_BUFFER_BYTES),
		.pad = pad_in(loader, GSTREC_BUFFER_PAD)->index,
		.flags = (uint32_t)loader->record->values[GSTREC_BUFFER_FLAGS],
	};
	return pipeline_add_buffer(loader->pipeline, row);
}

static struct error *on_DETECTION(struct plugin_loader *loader)
{
	const char *label = text(loader, GSTREC_DETECTION_LABEL);
	struct detection_row row = {
		.at_ns = loader->record->time_ns,
		.offset = stamp(loader, GSTREC_DETECTION_OFFSET),
		.confidence = (int32_t)MIN(value(loader, GSTREC_DETECTION_CONFIDENCE), INT32_MAX),
		.pad = pad_in(loader, GSTREC_DETECTION_PAD)->index,
		.label = names_intern(&loader->pipeline->labels, label, strlen(label)),
	};
	for (int i = 0; i < 4; i++)
		row.box[i] = (int32_t)MIN(value(loader, GSTREC_DETECTION_XMIN + i), INT32_MAX);
	return pipeline_add_detection(loader->pipeline, row);
}

#define HANDLER(kind, name, fields) [GSTREC_##kind] = { name, GSTREC_##kind##_FIELDS, on_##kind },
static const struct handler {
	const char *type;
	uint32_t fields;
	struct error *(*handle)(struct plugin_loader *loader);
} handlers[GSTREC_KINDS] = { GSTREC_TYPES(HANDLER) };

static uint32_t least_fields(int kind)
{
	/* Version 1 lacks the rest. */
	return kind == GSTREC_ELEMENT_TOTALS ? GSTREC_ELEMENT_TOTALS_CPU_WAIT_NS
	       : kind == GSTREC_THREAD	     ? GSTREC_THREAD_OWNER
					     : handlers[kind].fields;
}

static int find_kind(struct plugin_loader *loader, const struct tracer_type *type)
{
	while (loader->kind_count <= type->id)
		*ARRAY_PUSH(loader->kinds, loader->kind_count) = -1;
	signed char *kind = &loader->kinds[type->id];
	if (*kind < 0) {
		for (*kind = 0; *kind < GSTREC_KINDS && strcmp(handlers[*kind].type, type->name);)
			++*kind;
	}
	return *kind;
}

struct error *plugin_loader_add_record(struct plugin_loader *loader)
{
	const struct tracer_record *record = loader->record;
	struct pipeline *pipeline = loader->pipeline;
	if (record->what != TRACER_EVENT || record->kind != BPT_RECORD)
		return NULL;
	int kind = find_kind(loader, record->type);
	if (kind == GSTREC_KINDS)
		return NULL;
	if (record->count < least_fields(kind) || (uint64_t)record->time_ns > SUM_LIMIT)
		return error_new("a %s record is damaged", handlers[kind].type);
	if (!pipeline->records++)
		pipeline->times = (struct time_axis){ record->time_ns, record->time_ns, true };
	pipeline->times.first_ns = MIN(pipeline->times.first_ns, record->time_ns);
	pipeline->times.last_ns = MAX(pipeline->times.last_ns, record->time_ns);
	loader->counts[kind]++;
	TRY(handlers[kind].handle(loader));
	if (pipeline->element_count + pipeline->pad_count + pipeline->route_count +
		    pipeline->thread_count + pipeline->cpu_count + pipeline->logged_count >
	    PIPELINE_MAX_OBJECTS)
		return error_new("more than %d elements, pads and threads", PIPELINE_MAX_OBJECTS);
	return NULL;
}

const char *plugin_record_type(enum gstrec_kind kind)
{
	return handlers[kind].type;
}
