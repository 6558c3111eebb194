#include "formats/perf_data/ordering.h"

/* A recording without rounds gets one after so many bytes. It is more than the rings of 32 CPUs. */
#define MAX_ROUND_BYTES (32 << 20)

struct queued_record {
	uint64_t time, position;
	uint32_t offset, event;
};

void record_queue_deinit(struct record_queue *queue)
{
	strbuf_deinit(&queue->bytes);
	strbuf_deinit(&queue->spare);
	free(queue->items);
}

struct error *record_queue_add(struct record_queue *queue, const struct perf_record *record,
			       uint32_t event, uint64_t time)
{
	if (queue->count == queue->capacity) {
		queue->capacity = MAX(2 * queue->capacity, 1024);
		queue->items = xreallocarray(queue->items, queue->capacity, sizeof(*queue->items));
	}
	queue->items[queue->count++] =
		(struct queued_record){ time, record->position, queue->bytes.length, event };
	strbuf_add(&queue->bytes, record->body.end - record->header.size, record->header.size);
	queue->changes += record->header.type != PERF_RECORD_SAMPLE;
	queue->latest = MAX(queue->latest, time);
	return queue->bytes.length - queue->round_start > MAX_ROUND_BYTES
		       ? record_queue_end_round(queue)
		       : NULL;
}

static int compare_times(const void *left, const void *right)
{
	const struct queued_record *a = left, *b = right;
	if (a->time != b->time)
		return a->time > b->time ? 1 : -1;
	return (a->offset > b->offset) - (a->offset < b->offset);
}

static struct error *deliver_up_to(struct record_queue *queue, uint64_t limit)
{
	/* Among samples alone the order does not matter. */
	if (queue->changes)
		qsort(queue->items, queue->count, sizeof(*queue->items), compare_times);
	size_t kept = 0;
	strbuf_truncate(&queue->spare, 0);
	for (size_t i = 0; i < queue->count; i++) {
		struct queued_record item = queue->items[i];
		const char *start = queue->bytes.data + item.offset;
		struct perf_record record = { .position = item.position };
		memcpy(&record.header, start, sizeof(record.header));
		if (item.time > limit) {
			item.offset = queue->spare.length;
			queue->items[kept++] = item;
			strbuf_add(&queue->spare, start, record.header.size);
			continue;
		}
		record.body = (struct perf_cursor){ start + sizeof(record.header),
						    start + record.header.size };
		queue->changes -= record.header.type != PERF_RECORD_SAMPLE;
		TRY(queue->deliver(queue->context, &record, item.event));
	}
	struct strbuf emptied = queue->bytes;
	queue->bytes = queue->spare;
	queue->spare = emptied;
	queue->count = kept;
	return NULL;
}

struct error *record_queue_end_round(struct record_queue *queue)
{
	TRY(deliver_up_to(queue, queue->settled));
	queue->settled = queue->latest;
	queue->round_start = queue->bytes.length;
	return NULL;
}

struct error *record_queue_finish(struct record_queue *queue)
{
	return deliver_up_to(queue, UINT64_MAX);
}
