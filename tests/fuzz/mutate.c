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
	if (!seeded_below(seed, 4)) {
		value = 1;
		for (uint64_t zeros = seeded_below(seed, 20); zeros; zeros--)
			value *= 10;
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

static void change_binary(struct strbuf *input, size_t at, uint64_t *seed)
{
	uint64_t value = edge_value(seed);
	size_t end = at;
	for (size_t run = 0; end < input->length; end++) {
		if (run >= VARINT_BYTES - 1 && !(input->data[end] & 0x80))
			break;
		run = input->data[end] & 0x80 ? run + 1 : 0;
	}
	if (end < input->length) {
		for (size_t i = end + 1 - VARINT_BYTES; i <= end; i++, value >>= 7)
			input->data[i] = (char)((value & 0x7f) | (i < end) << 7);
		return;
	}
	size_t size = 1 << seeded_below(seed, 4);
	for (end = MIN(at + size, input->length); at < end; value >>= 8)
		input->data[at++] = (char)value;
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
	else if (choice < 4)
		input->data[at] = (char)(input->data[at] ^ 1 << seeded_below(seed, 8));
	else if (choice < 8)
		add_hostile_text(input, at, seed);
	else if (is_binary && choice < 30)
		change_binary(input, at, seed);
	else if (choice < 15)
		change_line(input, at, seed);
	else
		change_decimal(input, at, seed);
}
