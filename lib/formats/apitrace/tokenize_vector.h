/*
 * The row parser that the vector tokenizers share, for little-endian processors. Each supplies
 * three operations, which are inlined here.
 *
 * Bit masks of the spaces give all field ends at once, with no branch that depends on a number's
 * length. A number is loaded so that its last digit is the last byte, what precedes it is masked
 * away, and neighbouring digits are then combined in pairs, fours and eights.
 */
#pragma once

#include "formats/apitrace/tokenize.h"

#include <string.h>

#define ALWAYS_INLINE static inline __attribute__((always_inline))
#define CLOCK_FIELDS 4
#define WIDE_DIGITS 16

/* A bit for each of 32 bytes, the first lowest. */
struct byte_classes {
	uint32_t space, digit;
	uint32_t blank; /* a space or a control character */
};

struct vector_ops {
	struct byte_classes (*classify)(const char *text);
	/* A bit for each of 32 bytes that is the same in both. */
	uint32_t (*compare)(const char *first, const char *second);
	/* Field N lies between text[ends[N]] and text[ends[N + 1]], and has 1 to 16 digits. */
	void (*convert_clocks)(const char *text, const size_t *ends, int64_t *values);
	/* Optional: parse_clocks() and parse_counts() in one, which then get what it declines. */
	const char *(*parse_numbers)(const char *text, struct apitrace_row *row);
};

ALWAYS_INLINE uint64_t load_word(const void *bytes)
{
	uint64_t word;
	memcpy(&word, bytes, sizeof(word));
	return word;
}

/* WIDE_DIGITS bytes that, as a mask, turn the last @count characters into digits, and the rest 0.
 */
ALWAYS_INLINE const uint8_t *digit_mask(size_t count)
{
	static const uint8_t masks[2 * WIDE_DIGITS] __attribute__((aligned(32))) = {
		[WIDE_DIGITS] = 15, 15, 15, 15, 15, 15, 15, 15, 15, 15, 15, 15, 15, 15, 15, 15,
	};
	return masks + count;
}

ALWAYS_INLINE uint32_t combine_digits(uint64_t digits)
{
	uint64_t pairs = (digits * (1 + (10 << 8)) >> 8) & UINT64_C(0x00ff00ff00ff00ff);
	uint64_t fours = (pairs * (1 + (100 << 16)) >> 16) & UINT64_C(0x0000ffff0000ffff);
	return fours * (1 + (UINT64_C(10000) << 32)) >> 32;
}

/* The last eight, at most, of the @count digits before @end. */
ALWAYS_INLINE uint32_t convert_short(const char *end, size_t count)
{
	return combine_digits(load_word(end - 8) & load_word(digit_mask(count) + 8));
}

ALWAYS_INLINE uint64_t convert_wide(const char *end, size_t count)
{
	uint64_t high = combine_digits(load_word(end - 16) & load_word(digit_mask(count)));
	return high * 100000000 + convert_short(end, count);
}

/* For a field that seldom has more than eight digits. */
ALWAYS_INLINE uint64_t convert_count(const char *end, size_t count)
{
	return __builtin_expect(count > 8, 0) ? convert_wide(end, count)
					      : convert_short(end, count);
}

/*
 * text[0] is a space; finds the @count spaces that follow. Fails unless there are only digits
 * between them, from 1 to WIDE_DIGITS.
 */
ALWAYS_INLINE bool find_ends(uint64_t spaces, uint64_t digits, size_t count, size_t *ends)
{
	uint64_t others = ~(spaces | digits | 1);
	uint64_t rest = spaces & ~UINT64_C(1) & (others - 1) & ~others, lengths = 0;
	ends[0] = 0;
#pragma GCC unroll 8
	for (size_t i = 1; i <= count; i++) {
		if (!rest)
			return false;
		ends[i] = (unsigned)__builtin_ctzll(rest);
		rest &= rest - 1;
		lengths |= ends[i] - ends[i - 1] - 2;
	}
	return lengths < WIDE_DIGITS;
}

/* From the space before the call number; returns the space after the CPU duration, or NULL. */
ALWAYS_INLINE const char *parse_clocks(const char *text, struct apitrace_row *row,
				       struct vector_ops ops)
{
	struct byte_classes low = ops.classify(text), high = ops.classify(text + 32);
	size_t ends[2 + CLOCK_FIELDS];
	if (!find_ends(low.space | (uint64_t)high.space << 32,
		       low.digit | (uint64_t)high.digit << 32, 1 + CLOCK_FIELDS, ends))
		return NULL;
	uint64_t number = convert_count(text + ends[1], ends[1] - 1);
	row->number = (uint32_t)number;
	ops.convert_clocks(text, ends + 1, row->values);
	return number <= UINT32_MAX ? text + ends[1 + CLOCK_FIELDS] : NULL;
}

/* From the space after the CPU duration; returns the name, or NULL. */
ALWAYS_INLINE const char *parse_counts(const char *text, struct apitrace_row *row,
				       struct vector_ops ops)
{
	if (load_word(text + 1) != load_word("0 0 0 0 "))
		return NULL;
	row->vsize_start = row->vsize_change = row->rss_start = row->rss_change = 0;
	text += 8;

	/* Nearly every row counts no pixels, and has a program below 100. */
	bool no_draw = memcmp(text, " -1 ", 4) == 0;
	if (no_draw || memcmp(text + 1, "0 ", 2) == 0) {
		const char *program = no_draw ? text + 4 : text + 3;
		unsigned first = (unsigned char)program[0] - '0',
			 second = (unsigned char)program[1] - '0';
		row->pixels = no_draw ? -1 : 0;
		if (first <= 9 && program[1] == ' ') {
			row->program = first;
			return program + 2;
		}
		if (first <= 9 && second <= 9 && program[2] == ' ') {
			row->program = 10 * first + second;
			return program + 3;
		}
	}

	bool negative = text[1] == '-';
	text += negative;
	struct byte_classes classes = ops.classify(text);
	size_t ends[3];
	if (!find_ends(classes.space, classes.digit, 2, ends))
		return NULL;
	int64_t pixels = (int64_t)convert_count(text + ends[1], ends[1] - 1);
	uint64_t program = convert_count(text + ends[2], ends[2] - ends[1] - 1);
	row->pixels = negative ? -pixels : pixels;
	row->program = (uint32_t)program;
	return program <= UINT32_MAX ? text + ends[2] + 1 : NULL;
}

ALWAYS_INLINE uint32_t intern_short_name(struct batch *batch, const char *name, size_t length,
					 struct vector_ops ops)
{
	/* For a very short name this takes in what precedes it, which costs only a few slots. */
	uint64_t key = load_word(name + length - 8) + (length > 8 ? 2 * load_word(name) : 0);
	struct cached_name *cached =
		&batch->name_cache[key * UINT64_C(0x9e3779b97f4a7c15) >> (64 - NAME_CACHE_BITS)];
	uint32_t differences = ~ops.compare(cached->text, name) << (SHORT_NAME_BYTES - length);
	if (__builtin_expect(differences || cached->length != length, 0)) {
		memcpy(cached->text, name, SHORT_NAME_BYTES);
		cached->length = length;
		cached->id = names_intern(&batch->names, name, length);
	}
	return cached->id;
}

ALWAYS_INLINE bool parse_name(struct batch *batch, const char *name, const char *newline,
			      struct apitrace_row *row, struct vector_ops ops)
{
	uint32_t blanks = ops.classify(name).blank;
	size_t length = blanks ? __builtin_ctz(blanks) : SHORT_NAME_BYTES;
	if (!blanks && (blanks = ops.classify(name + length).blank))
		length += __builtin_ctz(blanks);
	const char *end = name + length;
	row->merged = *end == ' ';
	end += row->merged;
	if (!length || (end != newline && (*end != '\r' || end + 1 != newline)))
		return false;
	row->name = length <= SHORT_NAME_BYTES ? intern_short_name(batch, name, length, ops)
					       : names_intern(&batch->names, name, length);
	return true;
}

/*
 * Right for any line that is a row, as none is shorter than the part that is skipped. Finding the
 * end apart from the fields lets the processor start on the next row before this one is done.
 */
ALWAYS_INLINE const char *find_newline(const char *line, const char *end, struct vector_ops ops)
{
	static const char newlines[32] = { [0 ... 31] = '\n' };
	const char *from = line + 24;
	uint64_t found = ops.compare(from, newlines) | (uint64_t)ops.compare(from + 32, newlines)
							       << 32;
	return found ? from + __builtin_ctzll(found) : memchr(line, '\n', end - line);
}

ALWAYS_INLINE const char *add_vector_rows(struct batch *batch, const char *line, const char *end,
					  struct vector_ops ops)
{
	struct apitrace_row *row = &batch->rows[batch->row_count];
	while (line < end && memcmp(line, "call ", 5) == 0) {
		const char *newline = find_newline(line, end, ops);
		const char *text = ops.parse_numbers ? ops.parse_numbers(line + 4, row) : NULL;
		if (!text && (text = parse_clocks(line + 4, row, ops)))
			text = parse_counts(text, row, ops);
		if (!text || !parse_name(batch, text, newline, row, ops))
			break;
		line = newline + 1;
		row++;
	}
	batch->row_count = row - batch->rows;
	return line;
}
