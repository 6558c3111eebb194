#include "model/pipeline.h"

#define MAX_BIN_DEPTH 64
#define FIRST_BUFFER_FLAG 4

#define PIPELINE_NEW(pipeline, list, count)                                                        \
	(*ARRAY_PUSH((pipeline)->list, (pipeline)->count) =                                        \
		 arena_alloc(&(pipeline)->arena, sizeof(**(pipeline)->list)))

struct pipeline *pipeline_create(enum pipeline_origin origin)
{
	struct pipeline *pipeline = xcalloc(1, sizeof(*pipeline));
	pipeline->origin = origin;
	pipeline->process = (struct gauge){ "(process)", NOT_SET };
	return pipeline;
}

static void visit_gauge(struct gauge *gauge, void (*visit)(struct series *series))
{
	visit(&gauge->load);
	visit(&gauge->used);
	visit(&gauge->span);
}

static void visit_series(struct pipeline *pipeline, void (*visit)(struct series *series))
{
	for (size_t i = 0; i < pipeline->element_count; i++) {
		struct element *element = pipeline->elements[i];
		struct series *all[] = { &element->work,
					 &element->side_work,
					 &element->cpu,
					 &element->wait,
					 &element->cpu_wait,
					 &element->worker_cpu,
					 &element->worker_cpu_wait,
					 &element->lost_packets,
					 &element->taken };
		for (size_t each = 0; each < ARRAY_SIZE(all); each++)
			visit(all[each]);
		for (int reason = 0; reason < DROP_REASONS; reason++)
			visit(&element->drops[reason]);
	}
	for (size_t i = 0; i < pipeline->pad_count; i++) {
		struct pad *pad = pipeline->pads[i];
		struct series *all[] = { &pad->pushes,		&pad->list_extra,   &pad->intervals,
					 &pad->counted_buffers, &pad->counted_bits, &pad->held,
					 &pad->joined,		&pad->since_source, &pad->ages };
		for (size_t each = 0; each < ARRAY_SIZE(all); each++)
			visit(all[each]);
		for (int level = 0; level < LEVELS; level++)
			visit(&pad->levels[level]);
	}
	for (size_t i = 0; i < pipeline->route_count; i++) {
		visit(&pipeline->routes[i]->latency);
		visit(&pipeline->routes[i]->in_sink);
	}
	for (size_t i = 0; i < pipeline->thread_count; i++)
		visit_gauge(pipeline->threads[i], visit);
	for (size_t i = 0; i < pipeline->cpu_count; i++)
		visit_gauge(pipeline->cpus[i], visit);
	visit_gauge(&pipeline->process, visit);
	visit(&pipeline->resident_bytes);
	for (size_t i = 0; i < pipeline->logged_count; i++)
		visit(pipeline->logged[i]);
}

void pipeline_destroy(struct pipeline *pipeline)
{
	if (!pipeline)
		return;
	for (size_t i = 0; i < pipeline->other_count; i++)
		pipeline_destroy(pipeline->others[i]);
	free(pipeline->others);
	visit_series(pipeline, series_deinit);
	for (size_t i = 0; i < pipeline->element_count; i++) {
		free(pipeline->elements[i]->pads);
		free(pipeline->elements[i]->inputs);
	}
	for (size_t i = 0; i < pipeline->pad_count; i++) {
		free(pipeline->pads[i]->parents);
		free(pipeline->pads[i]->crossings);
	}
	for (size_t i = 0; i < pipeline->route_count; i++)
		free(pipeline->routes[i]->arrivals);
	void *lists[] = { pipeline->elements, pipeline->pads,	       pipeline->links,
			  pipeline->routes,   pipeline->threads,       pipeline->cpus,
			  pipeline->raw,      pipeline->record_counts, pipeline->logged };
	for (size_t i = 0; i < ARRAY_SIZE(lists); i++)
		free(lists[i]);
	column_deinit(&pipeline->buffers);
	column_deinit(&pipeline->detections);
	names_deinit(&pipeline->labels);
	strlist_deinit(&pipeline->warnings);
	arena_deinit(&pipeline->arena);
	free(pipeline);
}

bool pipelines_coincide(const struct pipeline *a, const struct pipeline *b)
{
	return a->boot_id && b->boot_id && !strcmp(a->boot_id, b->boot_id) &&
	       a->times.first_ns < b->times.last_ns && b->times.first_ns < a->times.last_ns;
}

struct element *pipeline_add_element(struct pipeline *pipeline, const char *name)
{
	struct element *element = PIPELINE_NEW(pipeline, elements, element_count);
	element->index = pipeline->element_count - 1;
	element->name = arena_strdup(&pipeline->arena, name);
	return element;
}

struct pad *pipeline_add_pad(struct pipeline *pipeline, const char *name)
{
	struct pad *pad = PIPELINE_NEW(pipeline, pads, pad_count);
	pad->index = pipeline->pad_count - 1;
	pad->name = arena_strdup(&pipeline->arena, name);
	return pad;
}

struct latency_route *pipeline_add_route(struct pipeline *pipeline, struct pad *origin,
					 struct element *sink)
{
	struct latency_route *route = PIPELINE_NEW(pipeline, routes, route_count);
	*route = (struct latency_route){ origin, sink };
	return route;
}

struct gauge *pipeline_add_thread(struct pipeline *pipeline, const char *name, int64_t id)
{
	struct gauge *gauge = PIPELINE_NEW(pipeline, threads, thread_count);
	*gauge = (struct gauge){ arena_strdup(&pipeline->arena, name), id };
	return gauge;
}

struct gauge *pipeline_add_cpu(struct pipeline *pipeline, int64_t number)
{
	struct gauge *gauge = PIPELINE_NEW(pipeline, cpus, cpu_count);
	*gauge = (struct gauge){ arena_printf(&pipeline->arena, "CPU %lld", (long long)number),
				 number };
	return gauge;
}

struct series *pipeline_add_logged(struct pipeline *pipeline)
{
	return PIPELINE_NEW(pipeline, logged, logged_count);
}

void pipeline_link(struct pipeline *pipeline, struct pad *from, struct element *to,
		   const char *to_pad, int64_t at_ns)
{
	if (from->link && from->link->to == to)
		return;
	if (from->link)
		from->link->until_ns = at_ns - 1;
	struct pad_link *link = PIPELINE_NEW(pipeline, links, link_count);
	*link = (struct pad_link){ from, to, to_pad ? arena_strdup(&pipeline->arena, to_pad) : NULL,
				   from->link ? at_ns : 0, SUM_LIMIT };
	from->link = *ARRAY_PUSH(to->inputs, to->input_count) = link;
}

void element_adopt(struct element *element, struct pad *pad)
{
	pad->element = element;
	*ARRAY_PUSH(element->pads, element->pad_count) = pad;
}

struct pad *element_find_pad(const struct element *element, const char *name)
{
	for (size_t i = 0; i < element->pad_count; i++) {
		if (!strcmp(element->pads[i]->name, name))
			return element->pads[i];
	}
	return NULL;
}

bool element_is_fed(const struct element *element)
{
	for (size_t i = 0; i < element->input_count; i++) {
		const struct series *pushes = &element->inputs[i]->from->pushes;
		if (pushes->count || pushes->total_count)
			return true;
	}
	return false;
}

void element_set_bin(struct element *element, struct element *bin)
{
	int depth = 0;
	for (const struct element *above = bin; above; above = above->bin) {
		if (above == element || ++depth > MAX_BIN_DEPTH)
			return;
	}
	element->bin = bin;
}

struct error *gauge_add(struct gauge *gauge, int64_t at_ns, int64_t used, int64_t span)
{
	if (used < 0 || span <= 0)
		return NULL;
	double load = fmin(100.0 * MILLION * (double)used / (double)span, (double)SUM_LIMIT);
	TRY(series_add(&gauge->used, at_ns, used));
	TRY(series_add(&gauge->span, at_ns, span));
	return series_add(&gauge->load, at_ns, llround(load));
}

struct error *pipeline_add_buffer(struct pipeline *pipeline, struct buffer_row row)
{
	TRY(column_reserve(&pipeline->buffers, pipeline->buffer_count + 1, sizeof(row)));
	((struct buffer_row *)pipeline->buffers.data)[pipeline->buffer_count++] = row;
	return NULL;
}

struct error *pipeline_add_detection(struct pipeline *pipeline, struct detection_row row)
{
	TRY(column_reserve(&pipeline->detections, pipeline->detection_count + 1, sizeof(row)));
	((struct detection_row *)pipeline->detections.data)[pipeline->detection_count++] = row;
	return NULL;
}

static void add_path(struct strbuf *path, const struct element *element)
{
	if (element->bin) {
		add_path(path, element->bin);
		strbuf_addc(path, '/');
	}
	strbuf_adds(path, element->name);
}

/* An element that replaced one of the same name in the same bin gets a number too. */
static void make_names_unique(struct pipeline *pipeline)
{
	size_t count = pipeline->element_count;
	CLEANUP(names_deinit) struct names names = { 0 }, paths = { 0 };
	AUTO_FREE uint32_t *ids = xcalloc(count + 1, sizeof(*ids));
	AUTO_FREE size_t *name_uses = xcalloc(count + 1, sizeof(*name_uses));
	AUTO_FREE size_t *path_uses = xcalloc(count + 1, sizeof(*path_uses));
	AUTO_FREE const char **unique = xcalloc(count + 1, sizeof(*unique));
	for (size_t i = 0; i < count; i++) {
		const char *name = pipeline->elements[i]->name;
		ids[i] = names_intern(&names, name, strlen(name));
		name_uses[ids[i]]++;
	}
	for (size_t i = 0; i < count; i++) {
		if (name_uses[ids[i]] == 1)
			continue;
		STRBUF(path);
		add_path(&path, pipeline->elements[i]);
		size_t use = ++path_uses[names_intern(&paths, strbuf_text(&path), path.length)];
		if (use > 1)
			strbuf_addf(&path, "#%zu", use);
		unique[i] = arena_strdup(&pipeline->arena, strbuf_text(&path));
	}
	for (size_t i = 0; i < count; i++)
		pipeline->elements[i]->name = unique[i] ? unique[i] : pipeline->elements[i]->name;
}

static int by_time(const void *a, const void *b)
{
	int64_t left_ns = *(const int64_t *)a, right_ns = *(const int64_t *)b;
	return (left_ns > right_ns) - (left_ns < right_ns);
}

/* Of structs that begin with their time, and are usually in order. */
static void sort_by_time(void *rows, size_t count, size_t size)
{
	for (size_t i = 1; i < count; i++) {
		if (by_time((char *)rows + (i - 1) * size, (char *)rows + i * size) > 0) {
			qsort(rows, count, size, by_time);
			return;
		}
	}
}

void pipeline_finish(struct pipeline *pipeline)
{
	visit_series(pipeline, series_sort);
	make_names_unique(pipeline);
	for (size_t i = 0; i < pipeline->pad_count; i++) {
		struct pad *pad = pipeline->pads[i];
		pad->label = arena_printf(&pipeline->arena, "%s:%s", pad->element->name, pad->name);
		sort_by_time(pad->parents, pad->parent_count, sizeof(*pad->parents));
		sort_by_time(pad->crossings, pad->crossing_count, sizeof(*pad->crossings));
	}
	for (size_t i = 0; i < pipeline->route_count; i++) {
		struct latency_route *route = pipeline->routes[i];
		sort_by_time(route->arrivals, route->arrival_count, sizeof(*route->arrivals));
	}
}

static const char *const flag_names[] = {
	"LIVE", "DECODE_ONLY", "DISCONT",    "RESYNC",	   "CORRUPTED",	 "MARKER",	  "HEADER",
	"GAP",	"DROPPABLE",   "DELTA_UNIT", "TAG_MEMORY", "SYNC_AFTER", "NON_DROPPABLE",
};

uint32_t buffer_flags_parse(const char *text)
{
	STRLIST(words);
	strlist_split(&words, text, "+");
	uint32_t flags = 0;
	for (size_t i = 0; i < words.count; i++) {
		const char *word =
			text_or(text_after(words.items[i], "GST_BUFFER_FLAG_"), words.items[i]);
		for (size_t bit = 0; bit < ARRAY_SIZE(flag_names); bit++)
			flags |= (uint32_t)!strcmp(word, flag_names[bit])
				 << (bit + FIRST_BUFFER_FLAG);
	}
	return flags;
}

void buffer_flags_add(struct strbuf *buf, uint32_t flags)
{
	const char *between = "";
	for (size_t bit = 0; bit < ARRAY_SIZE(flag_names); bit++) {
		if (flags >> (bit + FIRST_BUFFER_FLAG) & 1) {
			strbuf_addf(buf, "%s%s", between, flag_names[bit]);
			between = "+";
		}
	}
}
