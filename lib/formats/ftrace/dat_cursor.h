/*
 * Bounded reading of a trace.dat, or of a section of it that was unpacked. After the first failure
 * a cursor yields zeros, so a run of reads needs one check, with dat_check().
 */
#pragma once

#include "base/strbuf.h"
#include "io/input.h"

#include <byteswap.h>

#define DAT_MAX_BLOCK_BYTES (256 << 20)

enum dat_packing {
	PACKING_NONE,
	PACKING_ZSTD,
	PACKING_ZLIB,
};

struct dat_cursor {
	struct input *input;
	const uint8_t *memory; /* if NULL, @input is plain and is read in place */
	uint64_t offset, size;
	bool big_endian;
	enum dat_packing packing;
	const char *part; /* what is being read, for errors */
	struct error *err;
};

/* Hands over the cursor's error, if any. */
MUST_CHECK struct error *dat_check(struct dat_cursor *cursor);

/* Notes an error at the cursor's place, unless there is one. */
void dat_fail(struct dat_cursor *cursor, const char *format, ...) PRINTF(2, 3);

void dat_seek(struct dat_cursor *cursor, uint64_t offset, const char *part);
void dat_skip(struct dat_cursor *cursor, uint64_t length);
void dat_bytes(struct dat_cursor *cursor, void *bytes, size_t length);
uint64_t dat_number(struct dat_cursor *cursor, size_t size);

/* Each replaces the content of @text: by so many bytes; by those up to a NUL; by a packed block. */
void dat_text(struct dat_cursor *cursor, uint64_t length, struct strbuf *text);
void dat_string(struct dat_cursor *cursor, struct strbuf *text);
void dat_unpack(struct dat_cursor *cursor, size_t limit, struct strbuf *text);

/* @size is 1, 2, 4 or 8. */
static inline uint64_t dat_load(const void *bytes, size_t size, bool big_endian)
{
	bool swap = big_endian != (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);
	uint16_t half;
	uint32_t word;
	uint64_t wide;
	switch (size) {
	case 2:
		memcpy(&half, bytes, size);
		return swap ? bswap_16(half) : half;
	case 4:
		memcpy(&word, bytes, size);
		return swap ? bswap_32(word) : word;
	case 8:
		memcpy(&wide, bytes, size);
		return swap ? bswap_64(wide) : wide;
	default:
		return *(const uint8_t *)bytes;
	}
}
