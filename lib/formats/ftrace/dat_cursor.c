#include "formats/ftrace/dat_cursor.h"

#include "base/interrupt.h"

#include <inttypes.h>
#include <zlib.h>
#include <zstd.h>

#define MAX_STRING_BYTES 512
/* zstd gets 128 KiB from four bytes at best, and zlib far less. */
#define GREATEST_RATIO 32768

struct error *dat_check(struct dat_cursor *cursor)
{
	return TAKE(cursor->err);
}

void dat_fail(struct dat_cursor *cursor, const char *format, ...)
{
	if (cursor->err)
		return;
	STRBUF(text);
	STRBUF_ADD_ARGS(&text, format);
	cursor->err =
		error_new("%s: damaged in %s, near byte %" PRIu64 ": %s", input_name(cursor->input),
			  cursor->part, cursor->offset, strbuf_text(&text));
}

static bool has_room(struct dat_cursor *cursor, uint64_t length)
{
	if (!cursor->err &&
	    (cursor->offset > cursor->size || length > cursor->size - cursor->offset))
		cursor->err = error_new("%s: truncated or damaged: it ends at byte %" PRIu64
					", before the end of %s",
					input_name(cursor->input), cursor->size, cursor->part);
	return !cursor->err;
}

void dat_seek(struct dat_cursor *cursor, uint64_t offset, const char *part)
{
	cursor->offset = offset;
	cursor->part = part;
}

void dat_skip(struct dat_cursor *cursor, uint64_t length)
{
	if (has_room(cursor, length))
		cursor->offset += length;
}

void dat_bytes(struct dat_cursor *cursor, void *bytes, size_t length)
{
	if (has_room(cursor, length) && cursor->memory) {
		memcpy(bytes, cursor->memory + cursor->offset, length);
		cursor->err = interrupt_check();
	} else if (!cursor->err) {
		cursor->err = input_read_at(cursor->input, cursor->offset, bytes, length);
	}
	if (cursor->err)
		memset(bytes, 0, length);
	else
		cursor->offset += length;
}

uint64_t dat_number(struct dat_cursor *cursor, size_t size)
{
	uint8_t bytes[8];
	dat_bytes(cursor, bytes, size);
	return dat_load(bytes, size, cursor->big_endian);
}

/* Empties @text, and lengthens it unless that would be absurd. */
static char *make_room(struct dat_cursor *cursor, uint64_t length, size_t limit,
		       struct strbuf *text)
{
	strbuf_truncate(text, 0);
	if (length > limit)
		dat_fail(cursor, "a block of %" PRIu64 " bytes, where the limit is %zu", length,
			 limit);
	return strbuf_extend(text, cursor->err ? 0 : length);
}

void dat_text(struct dat_cursor *cursor, uint64_t length, struct strbuf *text)
{
	has_room(cursor, length);
	char *room = make_room(cursor, length, DAT_MAX_BLOCK_BYTES, text);
	dat_bytes(cursor, room, text->length);
}

void dat_string(struct dat_cursor *cursor, struct strbuf *text)
{
	uint64_t start = cursor->offset;
	has_room(cursor, 1);
	dat_text(cursor, MIN(cursor->size - start, MAX_STRING_BYTES), text);
	size_t length = strlen(strbuf_text(text));
	cursor->offset = start;
	if (length == MAX_STRING_BYTES)
		dat_fail(cursor, "a name has no end within the limit of %d bytes",
			 MAX_STRING_BYTES);
	dat_skip(cursor, length + 1);
	strbuf_truncate(text, length);
}

void dat_unpack(struct dat_cursor *cursor, size_t limit, struct strbuf *text)
{
	uint64_t packed_length = dat_number(cursor, 4), length = dat_number(cursor, 4);
	STRBUF(packed);
	dat_text(cursor, packed_length, &packed);
	char *room = make_room(cursor, length, MIN(limit, packed_length * GREATEST_RATIO), text);
	if (cursor->err)
		return;
	uLongf got = length;
	bool sound = cursor->packing == PACKING_ZSTD
			     ? ZSTD_decompress(room, length, packed.data, packed.length) == length
			     : uncompress((Bytef *)room, &got, (const Bytef *)packed.data,
					  packed.length) == Z_OK &&
				       got == length;
	if (!sound) {
		strbuf_truncate(text, 0);
		dat_fail(cursor, "a compressed block cannot be unpacked");
	}
}
