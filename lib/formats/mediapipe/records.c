/*
 * From a file's records to spans, and to the calls that MediaPipe's reporter counts. A call logs
 * its start with its inputs and its finish with its outputs, so a source has no start and a sink no
 * finish: those become instants. A call that crosses a write is two records.
 */
#include "formats/mediapipe/file.h"

#include "base/strbuf.h"

#define GRAPH_INPUT (-1)
#define MAX_NODES (1 << 20)
#define MAX_ORIGIN_DEPTH 1000

enum {
	TYPE_PROCESS = 2,
	TYPE_GPU_TASK = 11,
	TYPE_TPU_TASK = 13
};

static const char *const type_names[] = {
	"unknown",
	"open",
	"process",
	"close",
	"not_ready",
	"ready_for_process",
	"ready_for_close",
	"throttled",
	"unthrottled",
	"cpu_task_user",
	"cpu_task_system",
	"gpu_task",
	"dsp_task",
	"tpu_task",
	"gpu_calibration",
	"packet_queued",
	"gpu_task_invoke",
	"tpu_task_invoke",
	"cpu_task_invoke",
	"gpu_task_invoke_advanced",
	"tpu_task_invoke_async",
};

bool mediapipe_find_type(const char *name, size_t length, uint64_t *type)
{
	for (*type = 0; *type < ARRAY_SIZE(type_names); ++*type) {
		if (strlen(type_names[*type]) == length &&
		    !strncasecmp(name, type_names[*type], length))
			return true;
	}
	return false;
}

static uint8_t known_type(const Mp__Record *record)
{
	return (size_t)record->event_type < ARRAY_SIZE(type_names) ? record->event_type : 0;
}

struct record_entry {
	const Mp__Record *record;
	int64_t start_ns, finish_ns;
	uint64_t base_timestamp;
	uint32_t span;
};

/* From a key of a few numbers to the last entry that had it. */
struct lookup {
	struct names keys;
	struct record_entry **entries;
	size_t count;
};

struct record_key {
	int64_t parts[4];
};

struct records {
	struct span_builder *builder;
	const Mp__Trace *first; /* has the nodes' names, unless the graph's config was left out */
	int32_t node_count;
	struct record_entry *entries;
	size_t count;
	struct lookup starts, outputs;
	size_t *visits; /* for each node from -1 on, the last walk that expanded it */
	size_t walk;
	bool *takes_inputs; /* by node */
};

static void lookup_set(struct lookup *lookup, struct record_key key, struct record_entry *entry)
{
	uint32_t index = names_intern(&lookup->keys, (const char *)&key, sizeof(key));
	*(index == lookup->count ? ARRAY_PUSH(lookup->entries, lookup->count)
				 : &lookup->entries[index]) = entry;
}

static struct record_entry *lookup_get(const struct lookup *lookup, struct record_key key)
{
	uint32_t index;
	bool found =
		lookup->count && names_find(&lookup->keys, (const char *)&key, sizeof(key), &index);
	return found ? lookup->entries[index] : NULL;
}

static struct record_key call_key(const Mp__Record *record)
{
	return (struct record_key){ { record->input_timestamp, record->node_id, record->thread_id,
				      record->event_type } };
}

static struct record_key packet_key(const Mp__Packet *packet)
{
	return (struct record_key){ { packet->packet_timestamp, packet->stream_id } };
}

static bool is_calculator(int32_t node)
{
	return node >= 0;
}

static void add_node_name(struct strbuf *name, const struct records *records, int32_t node)
{
	if (is_calculator(node) && (size_t)node < records->first->n_calculator_name)
		strbuf_adds(name, records->first->calculator_name[node]);
	else if (node == GRAPH_INPUT)
		strbuf_adds(name, "graph input");
	else
		strbuf_addf(name, "node %d", node);
}

static bool to_ns(int64_t base_us, int64_t offset_us, int64_t *ns)
{
	return !__builtin_add_overflow(base_us, offset_us, ns) &&
	       !__builtin_mul_overflow(*ns, NS_PER_US, ns) && *ns >= -SPAN_MAX_NS &&
	       *ns <= SPAN_MAX_NS;
}

static void collect(struct records *records, const Mp__Trace *trace)
{
	for (size_t i = 0; i < trace->n_calculator_trace; i++) {
		const Mp__Record *record = trace->calculator_trace[i];
		struct record_entry entry = { record, .base_timestamp = trace->base_timestamp,
					      .span = NO_SPAN };
		span_trace_count(records->builder->trace, known_type(record),
				 type_names[known_type(record)]);
		if (record->node_id < MAX_NODES)
			records->node_count = MAX(records->node_count, record->node_id + 1);
		if (record->node_id < MAX_NODES &&
		    (record->has_start_time || record->has_finish_time) &&
		    to_ns(trace->base_time,
			  record->has_start_time ? record->start_time : record->finish_time,
			  &entry.start_ns) &&
		    to_ns(trace->base_time,
			  record->has_finish_time ? record->finish_time : record->start_time,
			  &entry.finish_ns))
			*ARRAY_PUSH(records->entries, records->count) = entry;
		else
			records->builder->trace->leftovers[LEFT_INVALID]++;
	}
}

/* The earliest time on the way back along the inputs. */
static int64_t find_origin(struct records *records, const struct record_entry *entry, int depth)
{
	int32_t node = entry->record->node_id;
	size_t *visit = &records->visits[is_calculator(node) ? node + 1 : 0];
	int64_t origin_ns = entry->start_ns;
	if (*visit == records->walk || depth == MAX_ORIGIN_DEPTH)
		return origin_ns;
	*visit = records->walk;
	for (size_t i = 0; i < entry->record->n_input_trace; i++) {
		const struct record_entry *maker =
			lookup_get(&records->outputs, packet_key(entry->record->input_trace[i]));
		int64_t maker_ns = maker ? find_origin(records, maker, depth + 1) : origin_ns;
		origin_ns = MIN(origin_ns, maker_ns);
	}
	return origin_ns;
}

/* @begun is the entry that has the call's start, if any does. */
static void add_call(struct records *records, const struct record_entry *entry,
		     const struct record_entry *begun)
{
	const Mp__Record *record = entry->record;
	struct calculators *all = records->builder->trace->calculators;
	if (record->has_start_time)
		all->first_start_ns = MIN(all->first_start_ns, entry->start_ns);
	if (record->has_finish_time)
		all->last_finish_ns = MAX(all->last_finish_ns, entry->finish_ns);
	if (!is_calculator(record->node_id))
		return;
	STRBUF(name);
	add_node_name(&name, records, record->node_id);
	struct calculator_call call = {
		.time_ns = (begun ? begun : entry)->start_ns,
		.name = builder_name(records->builder, strbuf_text(&name)),
		.thread = record->thread_id,
		.has_start = record->has_start_time,
		.completed = begun && record->has_finish_time,
	};
	call.duration_ns = entry->finish_ns - call.time_ns;
	records->walk++;
	if (call.completed && call.has_start)
		call.input_latency_ns = entry->start_ns - find_origin(records, entry, 0);
	*ARRAY_PUSH(all->calls, all->call_count) = call;
}

static uint32_t span_name_of(const struct records *records, const Mp__Record *record)
{
	STRBUF(name);
	add_node_name(&name, records, record->node_id);
	if (record->event_type != TYPE_PROCESS)
		strbuf_addf(&name, " (%s)", type_names[known_type(record)]);
	return builder_name(records->builder, strbuf_text(&name));
}

/* Work on an accelerator is not that of the thread that logged it. */
static uint32_t track_of(const struct records *records, const Mp__Record *record)
{
	static const char *const accelerators[] = { "GPU", "DSP", "TPU" };
	struct span_builder *builder = records->builder;
	bool apart = record->event_type >= TYPE_GPU_TASK && record->event_type <= TYPE_TPU_TASK;
	uint32_t process = builder_process(builder, (struct builder_key){ 0 });
	uint32_t index = builder_track(
		builder, process,
		(struct builder_key){ apart, apart ? record->event_type : record->thread_id });
	builder->trace->processes[process].name = "MediaPipe";
	struct span_track *track = &builder->trace->tracks[index];
	if (!track->name)
		track->name = apart ? accelerators[record->event_type - TYPE_GPU_TASK]
				    : arena_printf(&builder->trace->arena, "thread %d",
						   record->thread_id);
	return index;
}

static void add_ports(struct span_builder *builder, const struct record_entry *entry, uint32_t span)
{
	const Mp__Record *record = entry->record;
	for (size_t i = 0; i < record->n_input_trace + record->n_output_trace; i++) {
		bool is_output = i >= record->n_input_trace;
		const Mp__Packet *packet = is_output
						   ? record->output_trace[i - record->n_input_trace]
						   : record->input_trace[i];
		/* A packet is made once, so times need not decide, and rounding cannot mislead. */
		struct port port = {
			.id = entry->base_timestamp + (uint64_t)packet->packet_timestamp,
			.scope = SCOPE_FIRST_STREAM + (uint32_t)packet->stream_id % SCOPE_FLOW,
			.span = span,
			.tie = is_output ? TIE_OUT : TIE_IN,
			.is_output = is_output,
		};
		builder_add_port(builder, port);
	}
}

static uint32_t span_of(struct records *records, struct record_entry *entry)
{
	struct span span = { entry->start_ns, entry->start_ns, .kind = SPAN_INSTANT };
	if (entry->span == NO_SPAN) {
		span.name = span_name_of(records, entry->record);
		span.track = track_of(records, entry->record);
		entry->span = builder_add_span(records->builder, span);
	}
	return entry->span;
}

static void add_entry(struct records *records, struct record_entry *entry)
{
	const Mp__Record *record = entry->record;
	struct span_trace *trace = records->builder->trace;
	struct record_entry *begun =
		record->has_start_time ? entry : lookup_get(&records->starts, call_key(record));
	if (begun && entry->finish_ns < begun->start_ns) {
		trace->leftovers[LEFT_INVALID]++;
		return;
	}
	uint32_t index = span_of(records, begun ? begun : entry);
	if (index != NO_SPAN && begun && record->has_finish_time &&
	    span_at(trace, index)->kind == SPAN_INSTANT) {
		span_at(trace, index)->kind = SPAN_NESTED;
		span_at(trace, index)->end_ns = entry->finish_ns;
	}
	if (record->event_type == TYPE_PROCESS) {
		/* A call that began before the file did is no source. */
		if (index != NO_SPAN && !begun && is_calculator(record->node_id))
			span_at(trace, index)->has_input = records->takes_inputs[record->node_id];
		add_ports(records->builder, entry, index);
		add_call(records, entry, begun);
	}
}

void mediapipe_add_records(const struct mediapipe_file *file, struct span_builder *builder)
{
	if (!file->trace_count)
		return;
	struct records records = { builder, file->traces[0] };
	for (size_t i = 0; i < file->trace_count; i++) {
		if (!records.first->n_calculator_name)
			records.first = file->traces[i];
		collect(&records, file->traces[i]);
	}
	AUTO_FREE size_t *visits = xcalloc(records.node_count + 1, sizeof(*visits));
	AUTO_FREE bool *takes_inputs = xcalloc(records.node_count + 1, sizeof(*takes_inputs));
	records.visits = visits;
	records.takes_inputs = takes_inputs;
	for (size_t i = 0; i < records.count; i++) {
		struct record_entry *entry = &records.entries[i];
		const Mp__Record *record = entry->record;
		if (record->n_input_trace && is_calculator(record->node_id))
			takes_inputs[record->node_id] = true;
		if (record->has_start_time && !record->has_finish_time)
			lookup_set(&records.starts, call_key(record), entry);
		for (size_t j = 0; record->event_type == TYPE_PROCESS && j < record->n_output_trace;
		     j++)
			lookup_set(&records.outputs, packet_key(record->output_trace[j]), entry);
	}
	for (size_t i = 0; i < records.count; i++)
		add_entry(&records, &records.entries[i]);
	names_deinit(&records.starts.keys);
	names_deinit(&records.outputs.keys);
	free(records.starts.entries);
	free(records.outputs.entries);
	free(records.entries);
}
