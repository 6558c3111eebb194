#include "base/text.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdio.h>

const char *text_after(const char *text, const char *prefix)
{
	size_t length = strlen(prefix);
	return strncmp(text, prefix, length) ? NULL : text + length;
}

bool text_ends_with(const char *text, const char *suffix)
{
	size_t length = strlen(text), tail = strlen(suffix);
	return length >= tail && !strcmp(text + length - tail, suffix);
}

char *text_trim(char *text)
{
	size_t length = strlen(text);
	while (length && isspace((unsigned char)text[length - 1]))
		text[--length] = '\0';
	while (isspace((unsigned char)*text))
		text++;
	return text;
}

bool text_to_int(const char *text, int64_t *value)
{
	char *end;
	errno = 0;
	long long number = strtoll(text, &end, 10);
	if (errno || end == text || *end || isspace((unsigned char)*text))
		return false;
	*value = number;
	return true;
}

bool text_to_double(const char *text, double *value)
{
	char *end;
	double number = strtod(text, &end);
	if (end == text || *end || text[strspn(text, "0123456789+-.eE")] || !isfinite(number))
		return false;
	*value = number;
	return true;
}

enum {
	LONGEST_WORD = 63
};

/* Insertions, deletions, changes and swaps of neighbours, case ignored. */
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
	size_t cost[LONGEST_WORD + 1][LONGEST_WORD + 1];
	for (size_t i = 0; i <= a_length; i++) {
		for (size_t j = 0; j <= b_length; j++) {
			if (!i || !j) {
				cost[i][j] = i + j;
				continue;
			}
			bool same = !strncasecmp(a + i - 1, b + j - 1, 1);
			size_t best = MIN(cost[i - 1][j], cost[i][j - 1]) + 1;
			best = MIN(best, cost[i - 1][j - 1] + !same);
			if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
				best = MIN(best, cost[i - 2][j - 2] + 1);
			cost[i][j] = best;
		}
	}
	return cost[a_length][b_length];
}

void suggestion_offer(struct suggestion *suggestion, const char *candidate)
{
	size_t length = strlen(suggestion->word), other = strlen(candidate);
	if (length > LONGEST_WORD || other > LONGEST_WORD)
		return;
	size_t distance = edit_distance(suggestion->word, length, candidate, other);
	size_t allowed = other > 6 ? 2 : other > 2;
	if (distance <= allowed && (!suggestion->best || distance < suggestion->distance)) {
		suggestion->best = candidate;
		suggestion->distance = distance;
	}
}

size_t text_utf8_length(const char *text)
{
	static const uint32_t least[] = { 0, 0, 0x80, 0x800, 0x10000 };
	const unsigned char *bytes = (const unsigned char *)text;
	if (bytes[0] < 0x80)
		return 1;
	if (bytes[0] < 0xc0 || bytes[0] >= 0xf8)
		return 0;
	size_t length = bytes[0] < 0xe0 ? 2 : bytes[0] < 0xf0 ? 3 : 4;
	for (size_t i = 1; i < length; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return 0;
	}
	uint32_t code = text_utf8_code(text, length);
	bool surrogate = code >= 0xd800 && code < 0xe000;
	return code < least[length] || code > 0x10ffff || surrogate ? 0 : length;
}

uint32_t text_utf8_code(const char *text, size_t length)
{
	uint32_t code = (unsigned char)*text & (length > 1 ? 0x7f >> length : 0x7f);
	for (size_t i = 1; i < length; i++)
		code = code << 6 | (text[i] & 0x3f);
	return code;
}

void strbuf_add_utf8(struct strbuf *buf, uint32_t code)
{
	static const unsigned char leads[] = { 0, 0xc0, 0xe0, 0xf0 };
	int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
	strbuf_addc(buf, (char)(leads[more] | code >> 6 * more));
	while (more--)
		strbuf_addc(buf, (char)(0x80 | (code >> 6 * more & 0x3f)));
}

bool text_is_control(uint32_t code)
{
	/* C0; DEL and C1; the two separators, embeddings and overrides; isolates. */
	return code < ' ' || (code >= 0x7f && code < 0xa0) || (code >= 0x2028 && code <= 0x202e) ||
	       (code >= 0x2066 && code <= 0x2069);
}

void strbuf_add_printable(struct strbuf *buf, const char *text)
{
	while (*text) {
		unsigned char first = *text;
		size_t length = text_utf8_length(text);
		if (first == '\n' || first == '\t' ||
		    (length && !text_is_control(text_utf8_code(text, length)))) {
			strbuf_add(buf, text, length);
			text += length;
		} else {
			strbuf_addf(buf, "\\x%02x", first);
			text++;
		}
	}
}

void strbuf_add_unescaped(struct strbuf *buf, const char *text, size_t length)
{
	for (size_t at = 0; at < length; at++) {
		long byte = 0;
		if (length - at > 3 && text[at] == '\\' && text[at + 1] == 'x' &&
		    isxdigit((unsigned char)text[at + 2]) && isxdigit((unsigned char)text[at + 3]))
			byte = strtol((char[]){ text[at + 2], text[at + 3], '\0' }, NULL, 16);
		strbuf_addc(buf, (char)(byte ? byte : text[at]));
		at += byte ? 3 : 0;
	}
}

struct short_text text_bytes(double bytes)
{
	static const char *const units[] = { "B", "kB", "MB", "GB", "TB" };
	size_t unit = 0;
	for (; bytes >= 1000 && unit + 1 < ARRAY_SIZE(units); unit++)
		bytes /= 1000;
	struct short_text result;
	snprintf(result.text, sizeof(result.text), "%.*f %s", unit > 0, bytes, units[unit]);
	return result;
}
