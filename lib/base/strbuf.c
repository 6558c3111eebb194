#include "base/strbuf.h"

#include <stdio.h>
#include <string.h>

void strbuf_deinit(struct strbuf *buf)
{
	free(buf->data);
	*buf = (struct strbuf){ 0 };
}

void strbuf_grow(struct strbuf *buf, size_t length)
{
	buf->capacity = MAX(2 * buf->capacity, buf->length + length + 32);
	buf->data = xreallocarray(buf->data, buf->capacity, 1);
}

void strbuf_addf(struct strbuf *buf, const char *format, ...)
{
	STRBUF_ADD_ARGS(buf, format);
}

void strbuf_vaddf(struct strbuf *buf, const char *format, va_list args)
{
	va_list copy;
	va_copy(copy, args);
	int length = vsnprintf(NULL, 0, format, copy);
	va_end(copy);
	if (length > 0)
		vsnprintf(strbuf_extend(buf, length), (size_t)length + 1, format, args);
}

void strbuf_truncate(struct strbuf *buf, size_t length)
{
	if (length < buf->length) {
		buf->length = length;
		buf->data[length] = '\0';
	}
}

void strbuf_drop_front(struct strbuf *buf, size_t length)
{
	length = MIN(length, buf->length);
	if (length) {
		buf->length -= length;
		memmove(buf->data, buf->data + length, buf->length + 1);
	}
}

const char *strbuf_text(const struct strbuf *buf)
{
	return buf->data ? buf->data : "";
}

char *strbuf_take(struct strbuf *buf)
{
	char *text = buf->data ? buf->data : xstrdup("");
	*buf = (struct strbuf){ 0 };
	return text;
}
