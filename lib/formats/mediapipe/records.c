/*
 * From a file's records to spans, and to the calls that MediaPipe's reporter counts. A call logs
 * its start with its inputs and its finish with its outputs, so a source has no start and a sink no
 * finish: those become instants. A call that crosses a write is two records.
 */
#include "formats/mediapipe/file.h"

#include "base/strbuf.h"

#define GRAPH_INPUT (-1)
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

static uint8_t known_type(const Mp__Record *record)
{
	return (size_t)record->type < ARRAY_SIZE(type_names) ? record->type : 0;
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
	const Mp__Trace *first; /* has the nodes' names */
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
	return (struct record_key){ { record->timestamp, record->node, record->thread,
				      record->type } };
}

static struct record_key packet_key(const Mp__Packet *packet)
{
	return (struct record_key){ { packet->timestamp, packet->stream } };
}

static bool is_named(const struct records *records, int32_t node)
{
	return node >= 0 && (size_t)node < records->first->n_node_names;
}

static bool to_ns(int64_t base_us, int64_t offset_us, int64_t *ns)
{
	return !__builtin_add_overflow(base_us, offset_us, ns) &&
	       !__builtin_mul_overflow(*ns, NS_PER_US, ns) && *ns >= -SPAN_MAX_NS &&
	       *ns <= SPAN_MAX_NS;
}

static void collect(struct records *records, const Mp__Trace *trace)
{
	for (size_t i = 0; i < trace->n_records; i++) {
		const Mp__Record *record = trace->records[i];
		struct record_entry entry = { record, .base_timestamp = trace->base_timestamp,
					      .span = NO_SPAN };
		span_trace_count(records->builder->trace, known_type(record),
				 type_names[known_type(record)]);
		if ((record->has_start || record->has_finish) &&
		    to_ns(trace->base_time, record->has_start ? record->start : record->finish,
			  &entry.start_ns) &&
		    to_ns(trace->base_time, record->has_finish ? record->finish : record->start,
			  &entry.finish_ns))
			*ARRAY_PUSH(records->entries, records->count) = entry;
		else
			records->builder->trace->leftovers[LEFT_INVALID]++;
	}
}

/* The earliest time on the way back along the inputs. */
static int64_t find_origin(struct records *records, const struct record_entry *entry, int depth)
{
	int32_t node = entry->record->node;
	size_t *visit = &records->visits[is_named(records, node) ? node + 1 : 0];
	int64_t origin_ns = entry->start_ns;
	if (*visit == records->walk || depth == MAX_ORIGIN_DEPTH)
		return origin_ns;
	*visit = records->walk;
	for (size_t i = 0; i < entry->record->n_inputs; i++) {
		const struct record_entry *maker =
			lookup_get(&records->outputs, packet_key(entry->record->inputs[i]));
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
	if (record->has_start)
		all->first_start_ns = MIN(all->first_start_ns, entry->start_ns);
	if (record->has_finish)
		all->last_finish_ns = MAX(all->last_finish_ns, entry->finish_ns);
	if (!is_named(records, record->node))
		return;
	struct calculator_call call = {
		.time_ns = (begun ? begun : entry)->start_ns,
		.name = builder_name(records->builder, records->first->node_names[record->node]),
		.thread = record->thread,
		.has_start = record->has_start,
		.completed = begun && record->has_finish,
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
	if (is_named(records, record->node))
		strbuf_adds(&name, records->first->node_names[record->node]);
	else if (record->node == GRAPH_INPUT)
		strbuf_adds(&name, "graph input");
	else
		strbuf_addf(&name, "node %d", record->node);
	if (record->type != TYPE_PROCESS)
		strbuf_addf(&name, " (%s)", type_names[known_type(record)]);
	return builder_name(records->builder, strbuf_text(&name));
}

/* Work on an accelerator is not that of the thread that logged it. */
static uint32_t track_of(const struct records *records, const Mp__Record *record)
{
	static const char *const accelerators[] = { "GPU", "DSP", "TPU" };
	struct span_builder *builder = records->builder;
	bool apart = record->type >= TYPE_GPU_TASK && record->type <= TYPE_TPU_TASK;
	uint32_t process = builder_process(builder, (struct builder_key){ 0 });
	uint32_t index =
		builder_track(builder, process,
			      (struct builder_key){ apart, apart ? record->type : record->thread });
	builder->trace->processes[process].name = "MediaPipe";
	struct span_track *track = &builder->trace->tracks[index];
	if (!track->name)
		track->name =
			apart ? accelerators[record->type - TYPE_GPU_TASK]
			      : arena_printf(&builder->trace->arena, "thread %d", record->thread);
	return index;
}

static void add_ports(struct span_builder *builder, const struct record_entry *entry, uint32_t span)
{
	const Mp__Record *record = entry->record;
	for (size_t i = 0; i < record->n_inputs + record->n_outputs; i++) {
		bool is_output = i >= record->n_inputs;
		const Mp__Packet *packet =
			is_output ? record->outputs[i - record->n_inputs] : record->inputs[i];
		/* A packet is made once, so times need not decide, and rounding cannot mislead. */
		struct port port = {
			.id = entry->base_timestamp + (uint64_t)packet->timestamp,
			.scope = SCOPE_FIRST_STREAM + (uint32_t)packet->stream % SCOPE_FLOW,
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
		record->has_start ? entry : lookup_get(&records->starts, call_key(record));
	if (begun && entry->finish_ns < begun->start_ns) {
		trace->leftovers[LEFT_INVALID]++;
		return;
	}
	uint32_t index = span_of(records, begun ? begun : entry);
	if (index != NO_SPAN && begun && record->has_finish &&
	    span_at(trace, index)->kind == SPAN_INSTANT) {
		span_at(trace, index)->kind = SPAN_NESTED;
		span_at(trace, index)->end_ns = entry->finish_ns;
	}
	if (record->type == TYPE_PROCESS) {
		/* A call that began before the file did is no source. */
		if (index != NO_SPAN && !begun && is_named(records, record->node))
			span_at(trace, index)->has_input = records->takes_inputs[record->node];
		add_ports(records->builder, entry, index);
		add_call(records, entry, begun);
	}
}

void mediapipe_add_records(const struct mediapipe_file *file, struct span_builder *builder)
{
	if (!file->trace_count)
		return;
	AUTO_FREE size_t *visits = xcalloc(file->traces[0]->n_node_names + 1, sizeof(*visits));
	AUTO_FREE bool *takes_inputs = xcalloc(file->traces[0]->n_node_names + 1, sizeof(bool));
	struct records records = { builder, file->traces[0], .visits = visits,
				   .takes_inputs = takes_inputs };
	for (size_t i = 0; i < file->trace_count; i++)
		collect(&records, file->traces[i]);
	for (size_t i = 0; i < records.count; i++) {
		struct record_entry *entry = &records.entries[i];
		const Mp__Record *record = entry->record;
		if (record->n_inputs && is_named(&records, record->node))
			takes_inputs[record->node] = true;
		if (record->has_start && !record->has_finish)
			lookup_set(&records.starts, call_key(record), entry);
		for (size_t j = 0; record->type == TYPE_PROCESS && j < record->n_outputs; j++)
			lookup_set(&records.outputs, packet_key(record->outputs[j]), entry);
	}
	for (size_t i = 0; i < records.count; i++)
		add_entry(&records, &records.entries[i]);
	names_deinit(&records.starts.keys);
	names_deinit(&records.outputs.keys);
	free(records.starts.entries);
	free(records.outputs.entries);
	free(records.entries);
}
