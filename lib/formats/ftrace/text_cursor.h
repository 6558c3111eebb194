/*
 * A place in a line of a kernel trace. Each take_ function moves on if it finds what it is after.
 * At @end lies a byte that may be read, and is no digit and no space.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define CURSOR_MAX_DIGITS 18

struct text_cursor {
	const char *at, *end;
};

static inline bool is_digit(char byte)
{
	return (unsigned char)(byte - '0') < 10;
}

static inline bool take_bytes(struct text_cursor *cursor, const char *bytes, size_t length)
{
	if ((size_t)(cursor->end - cursor->at) < length || memcmp(cursor->at, bytes, length))
		return false;
	cursor->at += length;
	return true;
}
#define take(cursor, literal) take_bytes(cursor, literal, sizeof(literal) - 1)

static inline void skip_spaces(struct text_cursor *cursor)
{
	const char *at = cursor->at;
	while (*at == ' ')
		at++;
	cursor->at = at;
}

static inline void skip_word(struct text_cursor *cursor)
{
	const char *at = cursor->at;
	while (at < cursor->end && *at != ' ')
		at++;
	cursor->at = at;
}

static inline bool take_number(struct text_cursor *cursor, uint64_t *value)
{
	const char *at = cursor->at;
	uint64_t sum = 0;
	for (; is_digit(*at); at++)
		sum = sum * 10 + (*at - '0');
	if (at == cursor->at || at - cursor->at > CURSOR_MAX_DIGITS)
		return false;
	cursor->at = at;
	*value = sum;
	return true;
}

static inline bool take_id(struct text_cursor *cursor, int32_t *id)
{
	uint64_t value = 0;
	if (!take_number(cursor, &value) || value > INT32_MAX)
		return false;
	*id = (int32_t)value;
	return true;
}
