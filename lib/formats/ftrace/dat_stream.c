/* The layout of pages and of record headers is that of the kernel's ring_buffer.c. */
#include "formats/ftrace/dat_stream.h"

#include <stdio.h>

#define BLOCK_BYTES (64 << 10)

#define COMMIT_LOST (UINT64_C(1) << 31)
#define COMMIT_LOST_COUNTED (UINT64_C(1) << 30)
#define COMMIT_LENGTH (COMMIT_LOST_COUNTED - 1)

#define TYPE_BITS 5
#define DELTA_BITS 27
#define STAMP_MASK ((UINT64_C(1) << 59) - 1)

/* The types between the first two are lengths, in words. */
enum {
	TYPE_LONG = 0,
	TYPE_PADDING = 29,
	TYPE_TIME_EXTEND,
	TYPE_TIME_STAMP,
};

void dat_stream_init(struct dat_stream *stream, const struct dat_header *header,
		     const struct dat_buffer *buffer, const struct dat_cpu *cpu)
{
	*stream = (struct dat_stream){ .record.cpu = cpu->number,
				       .header = header,
				       .buffer = buffer,
				       .cursor = header->file,
				       .left = cpu->size };
	snprintf(stream->part, sizeof(stream->part), "the events of CPU %u", cpu->number);
	dat_seek(&stream->cursor, cpu->offset, stream->part);
	dat_skip(&stream->cursor, cpu->size);
	stream->cursor.offset = cpu->offset;
	if (buffer->packed)
		stream->left = dat_number(&stream->cursor, 4);
}

void dat_stream_deinit(struct dat_stream *stream)
{
	strbuf_deinit(&stream->block);
	error_destroy(stream->cursor.err);
}

bool dat_stream_fail(struct dat_stream *stream, const char *fault)
{
	if (!stream->buffer->packed)
		stream->cursor.offset -=
			stream->block.length + stream->buffer->page_size - stream->next_page;
	dat_fail(&stream->cursor, "%s", fault);
	return false;
}

static bool next_block(struct dat_stream *stream)
{
	if (!stream->left || stream->cursor.err)
		return false;
	if (stream->buffer->packed) {
		/* A block of each CPU is held at once. */
		size_t share = 2 * DAT_MAX_BLOCK_BYTES / MAX(stream->buffer->cpu_count, 2);
		dat_unpack(&stream->cursor, share, &stream->block);
		stream->left--;
	} else {
		dat_text(&stream->cursor,
			 MIN(stream->left, MAX(BLOCK_BYTES, stream->buffer->page_size)),
			 &stream->block);
		stream->left -= stream->block.length;
	}
	stream->next_page = 0;
	return !stream->cursor.err;
}

static bool next_page(struct dat_stream *stream)
{
	while (stream->next_page >= stream->block.length) {
		if (!next_block(stream))
			return false;
	}
	const struct dat_header *header = stream->header;
	const uint8_t *page = (const uint8_t *)stream->block.data + stream->next_page;
	size_t size = MIN(stream->block.length - stream->next_page, stream->buffer->page_size);
	stream->next_page += stream->buffer->page_size;
	if (size < header->page_data.offset)
		return dat_stream_fail(stream, "a page is cut short");

	bool big_endian = header->file.big_endian;
	size_t word = header->commit.size, room = size - header->page_data.offset;
	uint64_t commit = dat_load(page + header->commit.offset, word, big_endian);
	size_t length = commit & COMMIT_LENGTH;
	if (length > room)
		return dat_stream_fail(stream, "a page claims more bytes than it has");
	stream->clock = dat_load(page, 8, big_endian);
	stream->at = page + header->page_data.offset;
	stream->end = stream->at + length;

	/* Zeros may pad the end. Before more events, they are a hole in the file. */
	stream->lost |= (commit & COMMIT_LOST) || (stream->after_blank && length);
	stream->after_blank = !length && (stream->after_blank || !stream->clock);
	if ((commit & COMMIT_LOST) && (commit & COMMIT_LOST_COUNTED) && length + word <= room)
		stream->lost_count += dat_load(stream->end, word, big_endian);
	return true;
}

static bool set_time(struct dat_stream *stream)
{
	uint64_t ns = stream->clock, multiplier = stream->header->tick_multiplier;
	uint32_t shift = stream->header->tick_shift;
	if (multiplier)
		ns = (ns >> shift) * multiplier +
		     (((ns & ((UINT64_C(1) << shift) - 1)) * multiplier) >> shift);
	stream->record.ns = (int64_t)ns;
	return ns <= EVENT_MAX_NS ||
	       dat_stream_fail(stream, "a timestamp is past the limit of 146 years");
}

bool dat_stream_next(struct dat_stream *stream)
{
	bool big_endian = stream->cursor.big_endian;
	for (;;) {
		while (stream->at == stream->end) {
			if (!next_page(stream))
				return false;
		}
		size_t room = stream->end - stream->at;
		if (room < 4)
			break;
		uint32_t word = dat_load(stream->at, 4, big_endian);
		uint32_t type = big_endian ? word >> DELTA_BITS : word & ((1u << TYPE_BITS) - 1);
		uint64_t delta = big_endian ? word & ((1u << DELTA_BITS) - 1) : word >> TYPE_BITS;
		if (type == TYPE_PADDING && !delta) {
			stream->at = stream->end;
			continue;
		}

		uint64_t head = 4, length = 4 + 4 * type;
		if (type == TYPE_LONG || type >= TYPE_PADDING) {
			if (room < 8)
				break;
			uint64_t more = dat_load(stream->at + 4, 4, big_endian);
			head = 8;
			length = type > TYPE_PADDING ? 8 : 4 + ((more + 3) & ~UINT64_C(3));
			delta += type > TYPE_PADDING ? more << DELTA_BITS : 0;
		}
		if (length > room || length < head)
			break;
		stream->clock = delta + (type == TYPE_TIME_STAMP ? stream->clock & ~STAMP_MASK
								 : stream->clock);
		stream->at += length;
		if (type < TYPE_PADDING) {
			stream->record.data = stream->at - length + head;
			stream->record.length = length - head;
			return set_time(stream);
		}
	}
	return dat_stream_fail(stream, "an event runs past the end of its page");
}
