#include "formats/gst_log/log.h"

#include "base/clock.h"
#include "model/understood.h"

#include <inttypes.h>

/* Less than this may be the delay between a tracer's reading the clock and its logging. */
#define LEAST_OVERLAP_NS (500 * NS_PER_US)
#define MAX_KEY_BYTES 1024
#define LISTED_BYTES 300
#define IMPOSSIBLE_DURATION_NS (3600 * NS_PER_S)

/* How the records of a kind become series. In @key, a digit stands for that text. */
static const struct shape {
	int key_texts;
	const char *key;
	struct record_field {
		const char *name;
		int number;
		bool fractional;
	} fields[STREAM_MAX_FIELDS];
} shapes[RECORD_KINDS] = {
	[RECORD_PROCTIME] = { 1, "0", { { "time_ns" } } },
	[RECORD_INTERLATENCY] = { 2, "0>1", { { "time_ns" } } },
	[RECORD_SCHEDULETIME] = { 1, "0", { { "time_ns" } } },
	[RECORD_BUFFER] = { 1, "0", { { "size", 4 } } },
	[RECORD_QUEUELEVEL] = { 1,
				"0",
				{ { "size_buffers", 2 },
				  { "size_bytes" },
				  { "size_time_ns", 4 } } },
	[RECORD_DETECTIONS] = { 2, "1/0", { { "xmin", 1, true } } },
	[RECORD_FRAMERATE] = { 1, "0", { { "fps" } } },
	[RECORD_BITRATE] = { 1, "0", { { "bitrate" } } },
	[RECORD_CPUUSAGE] = { 1, "0", { { "load", 0, true } } },
	[RECORD_THREADMONITOR] = { 1,
				   "0",
				   { { "cpu_usage", 0, true }, { "memory_usage", 1, true } } },
	[RECORD_BUFFERDROP] = { 1, "0", { { "buffers_drop" } } },
	[RECORD_ELEMENT_LATENCY] = { 2, "0.1", { { "time_ns" } } },
	[RECORD_LATENCY] = { 4, "0.1>2.3", { { "time_ns" } } },
	[RECORD_PAD_LATENCY] = { 2, "0>1", { { "time_ns" } } },
	[RECORD_REPORTED_LATENCY] = { 1, "0", { { "min_ns", 1 } } },
	[RECORD_THREAD_RUSAGE] = { 1, "0", { { "time_ns" } } },
	[RECORD_PROC_RUSAGE] = { 0, "process", { { "time_ns" } } },
	[RECORD_STATS_BUFFER] = { 1, "stats-pad-ix-0", { { "size", 1 } } },
};

struct thread_state {
	uint64_t id;
	struct {
		struct record_stream *stream;
		int64_t at_ns;
	} latest[RECORD_KINDS];
};

struct record_sorter {
	struct log *log;
	struct names keys; /* a stream's id is its index */
	struct names thread_ids, other_names, flag_texts;
	struct thread_state *threads;
	int64_t *other_counts;
	uint32_t *flags;
	size_t thread_count, other_count, flag_count, current_thread;
	int64_t counts[RECORD_MAX_LAYOUTS];
	uint32_t pid;
	int64_t foreign;
};

static void collector_deinit(struct record_sorter *collector)
{
	names_deinit(&collector->keys);
	names_deinit(&collector->thread_ids);
	names_deinit(&collector->other_names);
	names_deinit(&collector->flag_texts);
	free(collector->threads);
	free(collector->other_counts);
	free(collector->flags);
}

void log_deinit(struct log *log)
{
	for (size_t i = 0; i < log->stream_count; i++)
		series_deinit(&log->streams[i]->overlaps);
	free(log->streams);
	free(log->declarations);
	pipeline_destroy(log->pipeline);
}

static const char *keep(struct log *log, struct slice slice)
{
	return arena_strndup(&log->pipeline->arena, slice.text, slice.length);
}

static struct thread_state *find_thread(struct record_sorter *collector, uint64_t id)
{
	if (!collector->thread_count || collector->threads[collector->current_thread].id != id) {
		collector->current_thread =
			names_intern(&collector->thread_ids, (const char *)&id, sizeof(id));
		if (collector->current_thread == collector->thread_count)
			ARRAY_PUSH(collector->threads, collector->thread_count)->id = id;
	}
	return &collector->threads[collector->current_thread];
}

static void add_stream(struct log *log, const struct log_record *record,
		       struct record_stream *previous)
{
	struct pipeline *pipeline = log->pipeline;
	const struct shape *shape = &shapes[record->kind];
	struct record_stream *stream = arena_alloc(&pipeline->arena, sizeof(*stream));
	*stream = (struct record_stream){
		.kind = record->kind,
		.index = log->stream_count,
		.thread = record->thread,
		.previous = previous,
		.previous_records = previous ? previous->records : 0,
	};
	*ARRAY_PUSH(log->streams, log->stream_count) = stream;
	for (int i = 0; i < shape->key_texts; i++)
		stream->texts[i] = keep(log, record->texts[i]);

	STRBUF(key);
	for (const char *at = shape->key; *at; at++) {
		if (*at >= '0' && *at < '0' + RECORD_MAX_TEXTS)
			strbuf_adds(&key, stream->texts[*at - '0']);
		else
			strbuf_addc(&key, *at);
	}
	for (int i = 0; i < STREAM_MAX_FIELDS && shape->fields[i].name; i++) {
		stream->fields[i] = pipeline_add_logged(pipeline);
		*ARRAY_PUSH(pipeline->raw, pipeline->raw_count) =
			(struct raw_series){ record_layout_name(record->layout),
					     arena_strdup(&pipeline->arena, strbuf_text(&key)),
					     shape->fields[i].name, shape->fields[i].fractional,
					     stream->fields[i] };
	}
}

static struct error *find_stream(struct record_sorter *collector, const struct log_record *record,
				 struct record_stream *previous, struct record_stream **out)
{
	char key[MAX_KEY_BYTES];
	size_t length = 1;
	key[0] = (char)record->kind;
	for (int i = 0; i < shapes[record->kind].key_texts; i++) {
		struct slice text = record->texts[i];
		if (length + text.length >= sizeof(key))
			return error_new("a %s record has names of over %d bytes",
					 record_layout_name(record->layout), MAX_KEY_BYTES);
		memcpy(key + length, text.text, text.length);
		length += text.length;
		key[length++] = '\n';
	}
	struct log *log = collector->log;
	uint32_t id = names_intern(&collector->keys, key, length);
	if (id >= PIPELINE_MAX_OBJECTS || collector->thread_count > PIPELINE_MAX_OBJECTS)
		return error_new("more than %d series or threads; use the tracers' filter",
				 PIPELINE_MAX_OBJECTS);
	if (id == log->stream_count)
		add_stream(log, record, previous);
	*out = log->streams[id];
	return NULL;
}

static uint32_t find_flags(struct record_sorter *collector, struct slice text)
{
	uint32_t id = names_intern(&collector->flag_texts, text.text, text.length);
	if (id == collector->flag_count)
		*ARRAY_PUSH(collector->flags, collector->flag_count) =
			buffer_flags_parse(names_text(&collector->flag_texts, id));
	return collector->flags[id];
}

/* GstShark reads a list as if it were a buffer, which gives no size and addresses for times. */
static struct error *add_shark_buffer(struct record_sorter *collector, struct record_stream *stream,
				      const struct log_record *record)
{
	const int64_t *numbers = record->numbers;
	struct buffer_row row = { record->at_ns, numbers[0],
				  numbers[1],	 numbers[2],
				  numbers[3],	 numbers[4],
				  stream->index, find_flags(collector, record->texts[1]) };
	if (!row.bytes && row.duration_ns > IMPOSSIBLE_DURATION_NS) {
		stream->garbled++;
		row = (struct buffer_row){ row.at_ns, NOT_SET, NOT_SET, NOT_SET,
					   NOT_SET,   NOT_SET, row.pad };
	}
	return pipeline_add_buffer(collector->log->pipeline, row);
}

static struct error *add_detection(struct pipeline *pipeline, const struct record_stream *stream,
				   const struct log_record *record)
{
	struct detection_row row = {
		.at_ns = record->at_ns,
		.offset = record->numbers[0],
		.confidence = NOT_SET,
		.pad = stream->index,
		.label =
			names_intern(&pipeline->labels, stream->texts[0], strlen(stream->texts[0])),
	};
	for (int i = 0; i < 4; i++)
		row.box[i] = (int32_t)MAX(MIN(record->numbers[i + 1], INT32_MAX), INT32_MIN);
	return pipeline_add_detection(pipeline, row);
}

static struct error *add_to_stream(struct record_sorter *collector, const struct log_record *record)
{
	struct pipeline *pipeline = collector->log->pipeline;
	const int64_t *numbers = record->numbers;
	__auto_type latest = &find_thread(collector, record->thread)->latest[record->kind];
	struct record_stream *stream;
	TRY(find_stream(collector, record, latest->stream, &stream));
	int64_t gap_ns = latest->stream ? record->at_ns - latest->at_ns : SUM_LIMIT;
	latest->stream = stream;
	latest->at_ns = record->at_ns;

	stream->records++;
	memcpy(stream->numbers, numbers, sizeof(stream->numbers));
	for (int i = 0; i < STREAM_MAX_FIELDS && stream->fields[i]; i++) {
		int64_t value = numbers[shapes[record->kind].fields[i].number];
		if (value != RECORD_UNSET)
			TRY(series_add(stream->fields[i], record->at_ns, MIN(value, SUM_LIMIT)));
	}
	switch (record->kind) {
	case RECORD_PROCTIME:
	case RECORD_ELEMENT_LATENCY:
		if (gap_ns < 0 || numbers[0] / 2 < gap_ns || numbers[0] < gap_ns + LEAST_OVERLAP_NS)
			return NULL;
		return series_add(&stream->overlaps, record->at_ns, gap_ns);
	case RECORD_BUFFER:
		return add_shark_buffer(collector, stream, record);
	case RECORD_STATS_BUFFER:
		return pipeline_add_buffer(
			pipeline, (struct buffer_row){ record->at_ns, numbers[2], numbers[3],
						       numbers[4], NOT_SET, numbers[1],
						       stream->index, (uint32_t)numbers[5] });
	case RECORD_DETECTIONS:
		return add_detection(pipeline, stream, record);
	default:
		return NULL;
	}
}

static void add_declaration(struct log *log, const struct log_record *record)
{
	struct declaration *added = ARRAY_PUSH(log->declarations, log->declaration_count);
	*added = (struct declaration){ record->kind, record->numbers[0],
				       .name = keep(log, record->texts[0]) };
	if (record->kind == RECORD_ACCEPTED_CAPS)
		return;
	added->parent = record->numbers[1];
	added->type = keep(log, record->texts[1]);
	added->is_bin = added->is_ghost = record->numbers[2];
	added->is_src = record->kind == RECORD_NEW_PAD && record->numbers[3] == 1;
}

static void count_other(struct record_sorter *collector, struct slice name, int64_t count)
{
	uint32_t id = names_intern(&collector->other_names, name.text, MIN(name.length, 80));
	if (id == collector->other_count)
		*ARRAY_PUSH(collector->other_counts, collector->other_count) = 0;
	collector->other_counts[id] += count;
}

static struct error *add_record(struct record_sorter *collector, const struct log_record *record)
{
	struct pipeline *pipeline = collector->log->pipeline;
	if (!pipeline->records) {
		collector->pid = record->pid;
		pipeline->times = (struct time_axis){ record->at_ns, record->at_ns };
	}
	if (record->pid != collector->pid) {
		collector->foreign++;
		return NULL;
	}
	if (record->at_ns > SUM_LIMIT)
		return error_new("a record is dated %s after the start, past the limit of %s",
				 seconds_text(record->at_ns).text, seconds_text(SUM_LIMIT).text);
	pipeline->records++;
	pipeline->times.first_ns = MIN(pipeline->times.first_ns, record->at_ns);
	pipeline->times.last_ns = MAX(pipeline->times.last_ns, record->at_ns);
	if (record->kind == RECORD_OTHER) {
		count_other(collector, record->texts[0], 1);
		return NULL;
	}
	collector->counts[record->layout]++;
	if (shapes[record->kind].key)
		return add_to_stream(collector, record);
	add_declaration(collector->log, record);
	return NULL;
}

static void list_counts(struct record_sorter *collector)
{
	struct pipeline *pipeline = collector->log->pipeline;
	for (size_t layout = 0; layout < RECORD_MAX_LAYOUTS; layout++) {
		if (!collector->counts[layout])
			continue;
		const char *name = record_layout_name(layout);
		count_other(collector, (struct slice){ name, strlen(name) },
			    collector->counts[layout]);
	}
	for (uint32_t id = 0; id < collector->other_count; id++)
		*ARRAY_PUSH(pipeline->record_counts,
			    pipeline->record_kind_count) = (struct record_count){
			arena_strdup(&pipeline->arena, names_text(&collector->other_names, id)),
			collector->other_counts[id]
		};
}

static void warn_of_unknown_kinds(struct pipeline *pipeline)
{
	STRBUF(kinds);
	for (size_t i = 0; i < pipeline->record_kind_count && kinds.length < LISTED_BYTES; i++) {
		const struct record_count *kind = &pipeline->record_counts[i];
		if (!record_is_known(kind->record))
			strbuf_addf(&kinds, "%s%s (%" PRId64 ")", kinds.length ? ", " : "",
				    kind->record, kind->count);
	}
	if (kinds.length)
		strlist_addf(&pipeline->warnings, "left out records of kinds that are not read: %s",
			     kinds.data);
}

struct error *log_collect(struct log *log, struct input *input)
{
	struct pipeline *pipeline = log->pipeline;
	CLEANUP(collector_deinit) struct record_sorter collector = { log };
	AUTO(chunk_reader) *reader = chunk_reader_create(input, &log_chunk_options);
	uint64_t lines = 0, first_damaged = 0;
	pipeline->complete = true;
	for (;;) {
		const struct chunk *chunk;
		TRY(chunk_reader_next(reader, &chunk));
		if (!chunk)
			break;
		const struct log_chunk *found = chunk->state;
		for (size_t i = 0; i < found->count; i++) {
			struct error *err = add_record(&collector, &found->records[i]);
			if (err)
				return chunk_reader_blame(
					reader, error_prefix(err, "%s", input_name(input)));
		}
		if (found->damaged && !first_damaged)
			first_damaged = lines + found->first_damaged_line;
		pipeline->damaged_lines += (int64_t)found->damaged;
		lines += found->lines;
		pipeline->complete = !chunk->unterminated || !found->damaged;
	}
	pipeline->other_lines =
		(int64_t)lines - pipeline->records - pipeline->damaged_lines - collector.foreign;
	TRY(require_mostly_understood(input_name(input), pipeline->records + collector.foreign,
				      pipeline->damaged_lines, "records",
				      "the first is on line %" PRIu64, first_damaged));
	list_counts(&collector);
	warn_of_unknown_kinds(pipeline);
	if (first_damaged)
		strlist_addf(&pipeline->warnings,
			     "left out %" PRId64 " record%s cut short or not understood, the first "
			     "on line %" PRIu64,
			     pipeline->damaged_lines, pipeline->damaged_lines == 1 ? "" : "s",
			     first_damaged);
	if (collector.foreign)
		strlist_addf(&pipeline->warnings,
			     "only process %" PRIu32 " is read, and %" PRId64 " records of others "
			     "are left out; %%p in GST_DEBUG_FILE gives each its own file",
			     collector.pid, collector.foreign);
	return NULL;
}
