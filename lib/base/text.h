/* Small questions about strings. */
#pragma once

#include "base/strbuf.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

static inline bool text_is_empty(const char *text)
{
	return !text || !*text;
}

/* @text, unless it is NULL or empty. */
static inline const char *text_or(const char *text, const char *fallback)
{
	return text_is_empty(text) ? fallback : text;
}

/* What follows @prefix in @text, or NULL if it starts otherwise. */
const char *text_after(const char *text, const char *prefix);
bool text_ends_with(const char *text, const char *suffix);

/* What follows UTF-8's byte order mark, or all of @text. For lines that no input has decoded. */
static inline const char *text_skip_mark(const char *text)
{
	return text_after(text, "\xef\xbb\xbf") ?: text;
}

/* Cuts white space from the end, in place, and returns the first byte that is none. */
char *text_trim(char *text);

/* All of @text must be one decimal number, and for a double a finite one. */
bool text_to_int(const char *text, int64_t *value);
bool text_to_double(const char *text, double *value);

/* Finds the likeliest meaning of a misspelt word: set @word, offer candidates, read @best. */
struct suggestion {
	const char *word;
	const char *best; /* NULL while nothing is near */
	size_t distance;
};
void suggestion_offer(struct suggestion *suggestion, const char *candidate);

/* Length of the well-formed UTF-8 character at the start of a C string; 0 if there is none. */
size_t text_utf8_length(const char *text);

/* The code of that character, which must be well-formed and @length bytes long. */
uint32_t text_utf8_code(const char *text, size_t length);

void strbuf_add_utf8(struct strbuf *buf, uint32_t code);

/* Whether it drives a terminal, ends a line, or changes the order in which the rest is shown. */
bool text_is_control(uint32_t code);

/* Adds @text with controls but newline and tab, and bad UTF-8, spelt as \xNN. */
void strbuf_add_printable(struct strbuf *buf, const char *text);
/* Adds text with each \xNN as its byte. \x00 stays as it is, since it would end a name. */
void strbuf_add_unescaped(struct strbuf *buf, const char *text, size_t length);

/* "512 B", "1.5 MB": powers of 1000. The text lives to the end of the calling statement. */
struct short_text {
	char text[32];
};
struct short_text text_bytes(double bytes);
