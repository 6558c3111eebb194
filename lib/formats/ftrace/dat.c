#include "formats/ftrace/dat.h"

#include "formats/ftrace/dat_stream.h"

#include <stdio.h>

#define READ_BYTES (1 << 20)

bool dat_sniff(const char *head, size_t length)
{
	return length >= strlen(DAT_MAGIC) && !memcmp(head, DAT_MAGIC, strlen(DAT_MAGIC));
}

/* The CPUs' events lie one after another, so a pipe or a compressed file has to be held whole. */
static struct error *hold_input(struct dat_cursor *cursor, struct column *bytes)
{
	for (size_t got = READ_BYTES; got == READ_BYTES; cursor->size += got) {
		TRY(column_reserve(bytes, cursor->size + READ_BYTES, 1));
		TRY(input_read(cursor->input, (char *)bytes->data + cursor->size, READ_BYTES,
			       &got));
	}
	cursor->memory = bytes->data;
	return NULL;
}

/* The streams that have a record, as a heap with the earliest on top; ties go to the lower CPU. */
struct cpu_merger {
	struct dat_stream *streams;
	size_t stream_count;
	struct dat_stream **heap;
	size_t heap_count;
};

static void merger_deinit(struct cpu_merger *merger)
{
	for (size_t i = 0; i < merger->stream_count; i++)
		dat_stream_deinit(&merger->streams[i]);
	free(merger->streams);
	free(merger->heap);
}

static inline bool precedes(const struct dat_stream *a, const struct dat_stream *b)
{
	return a->record.ns != b->record.ns ? a->record.ns < b->record.ns
					    : a->record.cpu < b->record.cpu;
}

static inline void sift_down(struct cpu_merger *merger, size_t at)
{
	struct dat_stream **heap = merger->heap;
	for (size_t child; (child = 2 * at + 1) < merger->heap_count; at = child) {
		if (child + 1 < merger->heap_count && precedes(heap[child + 1], heap[child]))
			child++;
		if (!precedes(heap[child], heap[at]))
			return;
		struct dat_stream *parent = heap[at];
		heap[at] = heap[child];
		heap[child] = parent;
	}
}

static inline void pass_on_loss(struct dat_stream *stream, struct recorder *recorder)
{
	if (!stream->lost)
		return;
	recorder_lose(recorder, stream->record.cpu, stream->lost_count);
	stream->lost = false;
	stream->lost_count = 0;
}

static struct error *read_buffer(const struct dat_header *header, const struct dat_buffer *buffer,
				 struct recorder *recorder)
{
	CLEANUP(merger_deinit)
	struct cpu_merger merger = {
		.streams = xcalloc(buffer->cpu_count, sizeof(*merger.streams)),
		.heap = xcalloc(buffer->cpu_count, sizeof(*merger.heap)),
	};
	for (size_t i = 0; i < buffer->cpu_count; i++) {
		struct dat_stream *stream = &merger.streams[merger.stream_count++];
		dat_stream_init(stream, header, buffer, &buffer->cpus[i]);
		if (dat_stream_next(stream))
			merger.heap[merger.heap_count++] = stream;
		TRY(dat_check(&stream->cursor));
	}
	for (size_t i = merger.heap_count / 2; i--;)
		sift_down(&merger, i);

	while (merger.heap_count) {
		struct dat_stream *stream = merger.heap[0];
		pass_on_loss(stream, recorder);
		const char *fault = NULL;
		TRY(dat_events_add(header->events, &stream->record, recorder, &fault));
		if (fault ? !dat_stream_fail(stream, fault) : !dat_stream_next(stream)) {
			TRY(dat_check(&stream->cursor));
			merger.heap[0] = merger.heap[--merger.heap_count];
		}
		sift_down(&merger, 0);
	}
	for (size_t i = 0; i < merger.stream_count; i++)
		pass_on_loss(&merger.streams[i], recorder);
	return NULL;
}

/* Of the instances with events, the first that has switches, else the first. NULL if none has. */
static struct error *choose_buffer(const struct dat_header *header, struct recorder *recorder,
				   const struct dat_buffer **chosen)
{
	const struct dat_buffer *end = header->buffers + header->buffer_count;
	size_t filled = 0;
	for (const struct dat_buffer *buffer = header->buffers; buffer < end; buffer++) {
		if (buffer->cpu_count && !filled++)
			*chosen = buffer;
	}
	for (const struct dat_buffer *buffer = *chosen; filled > 1 && buffer < end; buffer++) {
		AUTO(recorder) *trial = recorder_create(recorder->name);
		if (buffer->cpu_count)
			TRY(read_buffer(header, buffer, trial));
		if (trial->trace->switch_count) {
			*chosen = buffer;
			break;
		}
	}
	if (filled > 1)
		recorder_warn(recorder, "of its %zu tracing instances, only %s is read", filled,
			      *(*chosen)->name ? (*chosen)->name : "the top one");
	return NULL;
}

static struct error *take_clock(const struct dat_header *header, const char *clock,
				struct recorder *recorder)
{
	static const char *const counters[] = { "counter", "uptime", "x86-tsc", "ppc-tb" };
	for (size_t i = 0; i < ARRAY_SIZE(counters) && !header->tick_multiplier; i++) {
		if (!strcmp(clock, counters[i]))
			return error_new("%s: its clock, %s, does not count nanoseconds; record "
					 "with the clock mono",
					 recorder->name, clock);
	}
	struct sched_trace *trace = recorder->trace;
	snprintf(trace->clock, sizeof(trace->clock), "%s", clock);
	trace->monotonic = !strcmp(clock, "mono");
	return NULL;
}

static bool was_overwritten(const struct dat_header *header, const struct recorder *recorder)
{
	for (size_t i = 0; i < header->stats_count; i++) {
		const struct dat_cpu_stats *stats = &header->stats[i];
		if (stats->cpu < SCHED_MAX_CPUS &&
		    (stats->overrun || stats->read_events > recorder->cpus[stats->cpu].event_count))
			return true;
	}
	return false;
}

struct error *dat_read(struct input *input, struct recorder *recorder)
{
	CLEANUP(column_deinit) struct column held = { 0 };
	CLEANUP(dat_header_deinit) struct dat_header header = { .file.input = input };
	if (!input_is_plain(input, &header.file.size))
		TRY(hold_input(&header.file, &held));
	TRY(dat_header_read(&header));
	recorder->trace->layout = header.version == 6 ? "trace.dat 6" : "trace.dat 7";
	recorder->trace->has_flags = true;

	const struct dat_buffer *buffer = NULL;
	TRY(choose_buffer(&header, recorder, &buffer));
	if (!buffer)
		return NULL;
	TRY(take_clock(&header, buffer->clock, recorder));
	TRY(read_buffer(&header, buffer, recorder));
	recorder->overwritten = !*buffer->name && was_overwritten(&header, recorder);
	return dat_events_conclude(header.events, recorder);
}
