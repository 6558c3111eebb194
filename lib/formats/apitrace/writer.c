#include "formats/apitrace/writer.h"

#include "formats/apitrace/fields.h"

#include <endian.h>
#include <string.h>

#define LONGEST_ROW_BYTES (512 + APITRACE_MAX_NAME_BYTES)
#define EIGHT_DIGITS 100000000

static void flush(struct profile_writer *writer)
{
	if (!writer->error)
		writer->error = output_write(writer->output, writer->buffer, writer->length);
	writer->length = 0;
}

struct error *writer_finish(struct profile_writer *writer)
{
	flush(writer);
	return TAKE(writer->error);
}

void writer_add_text(struct profile_writer *writer, const char *text)
{
	for (size_t left = strlen(text); left;) {
		if (writer->length == WRITER_BUFFER_BYTES)
			flush(writer);
		size_t part = MIN(left, WRITER_BUFFER_BYTES - writer->length);
		memcpy(writer->buffer + writer->length, text, part);
		writer->length += part;
		text += part;
		left -= part;
	}
}

/*
 * The eight digits of @value, one in each byte, the first lowest: split into fours, pairs and
 * digits, all parts at once. The multiplications and shifts divide by 100 and by 10, exactly so
 * for values below 10000 and 100.
 */
static inline uint64_t spread_digits(uint32_t value)
{
	uint64_t fours = value / 10000 | (uint64_t)(value % 10000) << 32;
	uint64_t high = (fours * 10486 >> 20) & UINT64_C(0x0000007f0000007f);
	uint64_t pairs = high | (fours - 100 * high) << 16;
	high = (pairs * 103 >> 10) & UINT64_C(0x000f000f000f000f);
	return high | (pairs - 10 * high) << 8;
}

static inline char *put_digits(char *at, uint64_t digits, size_t count)
{
	uint64_t text = htole64(digits | UINT64_C(0x3030303030303030));
	memcpy(at, &text, sizeof(text));
	return at + count;
}

/* @value is from 1 to 99999999. */
static inline char *put_leading(char *at, uint32_t value)
{
	uint64_t digits = spread_digits(value);
	size_t zeros = __builtin_ctzll(digits) / 8;
	return put_digits(at, digits >> 8 * zeros, 8 - zeros);
}

static char *put_long(char *at, uint64_t value)
{
	uint64_t high = value / EIGHT_DIGITS;
	at = high < EIGHT_DIGITS ? put_leading(at, high) : put_long(at, high);
	return put_digits(at, spread_digits(value % EIGHT_DIGITS), 8);
}

static inline char *put_field(char *at, int64_t value)
{
	uint64_t magnitude = value;
	if (value < 0) {
		*at++ = '-';
		magnitude = -magnitude;
	}
	if (magnitude < 10)
		*at++ = (char)('0' + magnitude);
	else
		at = magnitude < EIGHT_DIGITS ? put_leading(at, magnitude)
					      : put_long(at, magnitude);
	*at = ' ';
	return at + 1;
}

void writer_add_row(struct profile_writer *writer, const struct apitrace_row *row,
		    const struct name *name)
{
	if (writer->length > WRITER_BUFFER_BYTES - LONGEST_ROW_BYTES)
		flush(writer);
	char *at = mempcpy(writer->buffer + writer->length, "call ", 5);
	at = put_field(at, row->number);
#pragma GCC unroll 16
	for (int i = 0; i < APITRACE_VALUES; i++)
		at = put_field(at, row->values[i]);
	at = put_field(at, row->program);
	at = mempcpy(at, name->text, name->length);
	at = mempcpy(at, " \n", 2);
	writer->length = at - writer->buffer;
}
