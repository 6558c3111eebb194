/*
 * The row parser that the vector tokenizers share, for little-endian processors. Each supplies
 * two operations, which are inlined here.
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

typedef struct byte_classes classify_fn(const char *text);

/* Field N lies between text[ends[N]] and text[ends[N + 1]], and has 1 to WIDE_DIGITS digits. */
typedef void convert_clocks_fn(const char *text, const size_t *ends, int64_t *values);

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
	const uint64_t top = UINT64_C(1) << 63; /* stands in for a space that is missing */
	uint64_t rest = spaces & ~UINT64_C(1), lengths = 0;
	ends[0] = 0;
#pragma GCC unroll 8
	for (size_t i = 1; i <= count; i++) {
		ends[i] = __builtin_ctzll(rest | top);
		rest &= rest - 1;
		lengths |= ends[i] - ends[i - 1] - 2;
	}
	size_t first_other = __builtin_ctzll(~(spaces | digits | 1) | top);
	return lengths < WIDE_DIGITS && ends[count] < first_other;
}

/* From the space before the call number; returns the space after the CPU duration, or NULL. */
ALWAYS_INLINE const char *parse_clocks(const char *text, struct apitrace_row *row,
				       classify_fn classify, convert_clocks_fn convert_clocks)
{
	struct byte_classes low = classify(text), high = classify(text + 32);
	size_t ends[2 + CLOCK_FIELDS];
	if (!find_ends(low.space | (uint64_t)high.space << 32,
		       low.digit | (uint64_t)high.digit << 32, 1 + CLOCK_FIELDS, ends))
		return NULL;
	uint64_t number = convert_count(text + ends[1], ends[1] - 1);
	row->number = (uint32_t)number;
	convert_clocks(text, ends + 1, row->values);
	return number <= UINT32_MAX ? text + ends[1 + CLOCK_FIELDS] : NULL;
}

/* From the space after the CPU duration; returns the name, or NULL. */
ALWAYS_INLINE const char *parse_counts(const char *text, struct apitrace_row *row,
				       classify_fn classify)
{
	if (load_word(text + 1) != load_word("0 0 0 0 "))
		return NULL;
	row->vsize_start = row->vsize_change = row->rss_start = row->rss_change = 0;
	text += 8;

	/* Without --ppd and with few programs, nearly every row goes on like this. */
	unsigned digit = (unsigned char)text[3] - '0';
	if (memcmp(text + 1, "0 ", 2) == 0 && digit <= 9 && text[4] == ' ') {
		row->pixels = 0;
		row->program = digit;
		return text + 5;
	}

	bool negative = text[1] == '-';
	text += negative;
	struct byte_classes classes = classify(text);
	size_t ends[3];
	if (!find_ends(classes.space, classes.digit, 2, ends))
		return NULL;
	int64_t pixels = (int64_t)convert_count(text + ends[1], ends[1] - 1);
	uint64_t program = convert_count(text + ends[2], ends[2] - ends[1] - 1);
	row->pixels = negative ? -pixels : pixels;
	row->program = (uint32_t)program;
	return program <= UINT32_MAX ? text + ends[2] + 1 : NULL;
}

ALWAYS_INLINE uint32_t intern_short_name(struct batch *batch, const char *name, size_t length)
{
	static const uint64_t masks[2 * SHORT_NAME_BYTES / 8] = { UINT64_MAX, UINT64_MAX,
								  UINT64_MAX, UINT64_MAX };
	const char *mask = (const char *)masks + SHORT_NAME_BYTES - length;
	uint64_t words[SHORT_NAME_BYTES / 8], folded = 0, differences = 0;
#pragma GCC unroll 4
	for (size_t i = 0; i < ARRAY_SIZE(words); i++) {
		words[i] = load_word(name + 8 * i) & load_word(mask + 8 * i);
		folded = 2 * folded + words[i];
	}
	struct cached_name *cached =
		&batch->name_cache[folded * UINT64_C(0x9e3779b97f4a7c15) >> (64 - NAME_CACHE_BITS)];
#pragma GCC unroll 4
	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		differences |= cached->words[i] ^ words[i];
	if (__builtin_expect(differences != 0, 0)) {
		memset(cached->words, 0, sizeof(cached->words));
		memcpy(cached->words, name, length);
		cached->id = names_intern(&batch->names, name, length);
	}
	return cached->id;
}

/* Returns the next line, or NULL. */
ALWAYS_INLINE const char *parse_name(struct batch *batch, const char *name,
				     struct apitrace_row *row, classify_fn classify)
{
	uint32_t blanks = classify(name).blank;
	size_t length = blanks ? __builtin_ctz(blanks) : SHORT_NAME_BYTES;
	if (!blanks && (blanks = classify(name + length).blank))
		length += __builtin_ctz(blanks);
	const char *end = name + length;
	row->merged = false;
	if (*end != '\n') {
		row->merged = *end == ' ';
		end += row->merged;
		end += *end == '\r';
	}
	if (*end != '\n' || !length)
		return NULL;
	row->name = length <= SHORT_NAME_BYTES ? intern_short_name(batch, name, length)
					       : names_intern(&batch->names, name, length);
	return end + 1;
}

ALWAYS_INLINE const char *add_vector_rows(struct batch *batch, const char *line, const char *end,
					  classify_fn classify, convert_clocks_fn convert_clocks)
{
	struct apitrace_row *row = &batch->rows[batch->row_count];
	while (line < end && memcmp(line, "call ", 5) == 0) {
		const char *text = parse_clocks(line + 4, row, classify, convert_clocks);
		if (text)
			text = parse_counts(text, row, classify);
		if (text)
			text = parse_name(batch, text, row, classify);
		if (!text)
			break;
		line = text;
		row++;
	}
	batch->row_count = row - batch->rows;
	return line;
}
