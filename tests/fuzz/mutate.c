/* Mutations that keep an input well-formed more often than a random byte does. */
#include "fuzz.h"

#include <ctype.h>
#include <inttypes.h>

/* The seeds spell the numbers of binary formats at full length, so that any value fits. */
#define VARINT_BYTES 10

static void splice(struct strbuf *input, size_t at, size_t length, const void *bytes, size_t count)
{
	STRBUF(result);
	strbuf_add(&result, input->data, at);
	strbuf_add(&result, bytes, count);
	strbuf_add(&result, input->data + at + length, input->length - at - length);
	strbuf_truncate(input, 0);
	strbuf_add(input, result.data, result.length);
}

/* Small, or next to a power of two or of ten, and of either sign. */
static uint64_t edge_value(uint64_t *seed)
{
	static const int bits[] = { 0, 0, 0, 2, 3, 8, 16, 20, 24, 31, 32, 40, 53, 60, 61, 62, 63 };
	uint64_t value = UINT64_C(1) << bits[seeded_below(seed, ARRAY_SIZE(bits))];
	if (!seeded_below(seed, 3)) {
		value = 1;
		for (uint64_t zeros = seeded_below(seed, 20); zeros; zeros--)
			value *= 10;
		value *= seeded_below(seed, 2) ? 1 : 4;
	}
	value += seeded_below(seed, 3) - 1;
	return seeded_below(seed, 8) ? value : -value;
}

static void change_decimal(struct strbuf *input, size_t at, uint64_t *seed)
{
	static const char *const oddities[] = { "1e308", "1e-320", "nan", "-0", "" };
	while (at < input->length && !isdigit((unsigned char)input->data[at]))
		at++;
	while (at && isdigit((unsigned char)input->data[at - 1]))
		at--;
	AUTO_FREE char *number =
		seeded_below(seed, 16)
			? xasprintf("%" PRId64, (int64_t)edge_value(seed))
			: xstrdup(oddities[seeded_below(seed, ARRAY_SIZE(oddities))]);
	splice(input, at, strspn(input->data + at, "0123456789"), number, strlen(number));
}

/* The start of the next number of full length, or the end of @input. */
static size_t next_varint(const struct strbuf *input, size_t at)
{
	for (size_t run = 0; at < input->length; at++) {
		if (run >= VARINT_BYTES - 1 && !(input->data[at] & 0x80))
			return at + 1 - VARINT_BYTES;
		run = input->data[at] & 0x80 ? run + 1 : 0;
	}
	return input->length;
}

static void put_varint(char *bytes, uint64_t value)
{
	for (int i = 0; i < VARINT_BYTES; i++, value >>= 7)
		bytes[i] = (char)((value & 0x7f) | (i < VARINT_BYTES - 1) << 7);
}

static int varint_size(const char *bytes)
{
	int size = VARINT_BYTES;
	while (size && !(bytes[size - 1] & 0x7f))
		size--;
	return size;
}

/* One number, or many of its size, so that sums and differences overflow too. */
static void change_binary(struct strbuf *input, size_t at, uint64_t *seed)
{
	uint64_t value = edge_value(seed);
	size_t start = next_varint(input, at);
	if (start == input->length) {
		size_t size = 1 << seeded_below(seed, 4);
		for (size_t end = MIN(at + size, input->length); at < end; value >>= 8)
			input->data[at++] = (char)value;
		return;
	}
	int size = varint_size(input->data + start);
	bool many = size > 1 && !seeded_below(seed, 3);
	put_varint(input->data + start, value);
	while (many && (start = next_varint(input, start + VARINT_BYTES)) < input->length) {
		if (varint_size(input->data + start) == size && seeded_below(seed, 2))
			put_varint(input->data + start, value);
	}
}

/* The same for text: the Nth number of many lines. */
static void change_column(struct strbuf *input, uint64_t *seed)
{
	uint64_t column = seeded_below(seed, 14), odds = 1 + seeded_below(seed, 3), count = 0;
	AUTO_FREE char *number = xasprintf("%" PRId64, (int64_t)edge_value(seed));
	for (size_t at = 0; at < input->length; at++) {
		size_t digits = strspn(input->data + at, "0123456789");
		if (digits && count++ == column && !seeded_below(seed, odds)) {
			splice(input, at, digits, number, strlen(number));
			digits = strlen(number);
		}
		at += digits;
		count = input->data[at] == '\n' ? 0 : count;
	}
}

static size_t line_start(const struct strbuf *input, size_t at)
{
	const char *newline = memrchr(input->data, '\n', at);
	return newline ? newline + 1 - input->data : 0;
}

/* Drops a line, or copies it to another place. */
static void change_line(struct strbuf *input, size_t at, uint64_t *seed)
{
	const char *newline = memchr(input->data + at, '\n', input->length - at);
	size_t start = line_start(input, at);
	size_t length = (newline ? (size_t)(newline + 1 - input->data) : input->length) - start;
	if (seeded_below(seed, 2))
		splice(input, start, length, "", 0);
	else
		splice(input, line_start(input, seeded_below(seed, input->length)), 0,
		       input->data + start, length);
}

/* So that there is one of a thing, or none, where there are usually many. */
static void keep_ends(struct strbuf *input, size_t at, uint64_t *seed)
{
	size_t end = line_start(input, at);
	size_t start = line_start(input, seeded_below(seed, MIN(end, 400)));
	splice(input, start, end - start, "", 0);
}

/* In place of letters, which are likely a name's. */
static void add_hostile_text(struct strbuf *input, size_t at, uint64_t *seed)
{
	static const char *const texts[] = { "\033[2J", "\xc2\x9b",  "\xe2\x80\xae", "\xff",
					     "\"",	"</script>", "%s%n",	     "\r",
					     "\\u001b", "\\ud800" };
	const char *text = texts[seeded_below(seed, ARRAY_SIZE(texts))];
	while (at < input->length && !isalpha((unsigned char)input->data[at]))
		at++;
	bool is_binary = strlen(input->data) < input->length;
	if (!seeded_below(seed, 3)) { /* no name at all, which a binary format's lengths survive */
		size_t length = strspn(input->data + at, "abcdefghijklmnopqrstuvwxyz_");
		while (at && islower((unsigned char)input->data[at - 1]))
			at--, length++;
		splice(input, at, is_binary ? MIN(length, 1) : length, "", is_binary && length);
		return;
	}
	splice(input, at, MIN(is_binary ? strlen(text) : 1, input->length - at), text,
	       strlen(text));
}

void fuzz_mutate(struct strbuf *input, uint64_t *seed)
{
	if (!input->length)
		strbuf_addc(input, '0');
	size_t at = seeded_below(seed, input->length);
	bool is_binary = strlen(input->data) < input->length;
	uint64_t choice = seeded_below(seed, 32);
	if (choice < 1)
		strbuf_truncate(input, at);
	else if (choice < 3 && !is_binary)
		keep_ends(input, at, seed);
	else if (choice < 4)
		input->data[at] = (char)(input->data[at] ^ 1 << seeded_below(seed, 8));
	else if (choice < 8)
		add_hostile_text(input, at, seed);
	else if (is_binary && choice < 30)
		change_binary(input, at, seed);
	else if (choice < 15)
		change_line(input, at, seed);
	else if (choice < 22)
		change_column(input, seed);
	else
		change_decimal(input, at, seed);
}
