/* A growing string. It may hold NUL bytes, and always has one more behind its end. */
#pragma once

#include "base/mem.h"

#include <stdarg.h>
#include <string.h>

struct strbuf {
	char *data; /* NULL until something is added */
	size_t length;
	size_t capacity;
};

/* Declares an empty buffer that is freed at the end of the scope. */
#define STRBUF(name) CLEANUP(strbuf_deinit) struct strbuf name = { 0 }
void strbuf_deinit(struct strbuf *buf);

/* Makes room for @length more bytes. */
void strbuf_grow(struct strbuf *buf, size_t length);

/* Lengthens the text by @length bytes, for the caller to fill. Inline, as are the three below,
 * since tables and traces of millions of rows are written a few bytes at a time. */
static inline char *strbuf_extend(struct strbuf *buf, size_t length)
{
	if (!buf->data || buf->length + length >= buf->capacity)
		strbuf_grow(buf, length);
	char *room = buf->data + buf->length;
	buf->length += length;
	room[length] = '\0';
	return room;
}

static inline void strbuf_add(struct strbuf *buf, const void *bytes, size_t length)
{
	if (length)
		memcpy(strbuf_extend(buf, length), bytes, length);
}

static inline void strbuf_adds(struct strbuf *buf, const char *text)
{
	strbuf_add(buf, text, strlen(text));
}

static inline void strbuf_addc(struct strbuf *buf, char byte)
{
	*strbuf_extend(buf, 1) = byte;
}

void strbuf_addf(struct strbuf *buf, const char *format, ...) PRINTF(2, 3);
void strbuf_vaddf(struct strbuf *buf, const char *format, va_list args) PRINTF(2, 0);

/* Inside a printf-like function, adds what its caller passed. */
#define STRBUF_ADD_ARGS(buf, format)                                                               \
	do {                                                                                       \
		va_list args_;                                                                     \
		va_start(args_, format);                                                           \
		strbuf_vaddf(buf, format, args_);                                                  \
		va_end(args_);                                                                     \
	} while (0)

/* Both accept a length past the end. */
void strbuf_truncate(struct strbuf *buf, size_t length);
void strbuf_drop_front(struct strbuf *buf, size_t length);

NEVER_NULL const char *strbuf_text(const struct strbuf *buf);

/* Hands the text to the caller and leaves the buffer empty. */
NEVER_NULL char *strbuf_take(struct strbuf *buf);
