/* Text as other systems save it: UTF-16, and lines that end in a bare carriage return. */
#include "base/text.h"
#include "io/input_layer.h"

#include <ctype.h>
#include <errno.h>
#include <iconv.h>
#include <inttypes.h>

/* Without a byte order mark, this many ASCII characters in a row show UTF-16. */
#define UTF16_EVIDENCE 16

struct utf16_layer {
	struct layer layer;
	iconv_t converter;
	uint64_t offset; /* of wide[0] */
	size_t wide_length, utf8_length, utf8_used;
	char wide[LAYER_BUFFER_BYTES];
	char utf8[2 * LAYER_BUFFER_BYTES];
};

static struct error *convert_more(struct utf16_layer *utf16)
{
	size_t room = sizeof(utf16->wide) - utf16->wide_length, got;
	TRY(layer_read(utf16->layer.below, utf16->wide + utf16->wide_length, room, &got));
	char *in = utf16->wide, *out = utf16->utf8;
	size_t in_left = utf16->wide_length + got, out_left = sizeof(utf16->utf8);
	bool failed = iconv(utf16->converter, &in, &in_left, &out, &out_left) == (size_t)-1;
	utf16->offset += in - utf16->wide;
	/* EINVAL is half a character, whose rest may follow. */
	if (failed && (errno != EINVAL || got < room))
		return error_new("damaged UTF-16 at byte %" PRIu64, utf16->offset);
	memmove(utf16->wide, in, in_left);
	utf16->wide_length = in_left;
	utf16->utf8_length = out - utf16->utf8;
	utf16->utf8_used = 0;
	return NULL;
}

static struct error *fill_utf16(struct layer *layer, char *buffer, size_t size, size_t *length)
{
	struct utf16_layer *utf16 = (struct utf16_layer *)layer;
	if (utf16->utf8_used == utf16->utf8_length)
		TRY(convert_more(utf16));
	*length = MIN(size, utf16->utf8_length - utf16->utf8_used);
	memcpy(buffer, utf16->utf8 + utf16->utf8_used, *length);
	utf16->utf8_used += *length;
	return NULL;
}

static void close_utf16(struct layer *layer)
{
	iconv_close(((struct utf16_layer *)layer)->converter);
}

static bool is_wide_ascii(const struct strbuf *head, size_t low_byte)
{
	if (head->length < 2 * UTF16_EVIDENCE)
		return false;
	for (size_t at = 0; at < 2 * UTF16_EVIDENCE; at += 2) {
		unsigned char low = head->data[at + low_byte];
		if (head->data[at + 1 - low_byte] || !(isprint(low) || isspace(low)))
			return false;
	}
	return true;
}

static const char *find_utf16(const struct strbuf *head)
{
	if (text_after(strbuf_text(head), "\xff\xfe") || is_wide_ascii(head, 0))
		return "UTF-16LE";
	if (text_after(strbuf_text(head), "\xfe\xff") || is_wide_ascii(head, 1))
		return "UTF-16BE";
	return NULL;
}

static struct error *add_utf16(struct layer **top, const char *encoding)
{
	iconv_t converter = iconv_open("UTF-8", encoding);
	if ((intptr_t)converter == -1)
		return error_errno("cannot convert %s", encoding);
	struct utf16_layer *utf16 = xcalloc(1, sizeof(*utf16));
	utf16->layer = (struct layer){ .below = *top, .fill = fill_utf16, .close = close_utf16 };
	utf16->converter = converter;
	*top = &utf16->layer;
	return layer_peek(*top);
}

static struct error *fill_newlines(struct layer *layer, char *buffer, size_t size, size_t *length)
{
	TRY(layer_read(layer->below, buffer, size, length));
	for (size_t at = 0; at < *length; at++)
		if (buffer[at] == '\r')
			buffer[at] = '\n';
	return NULL;
}

static bool has_bare_returns(const struct strbuf *head)
{
	const char *text = strbuf_text(head);
	return strlen(text) == head->length && strchr(text, '\r') && !strchr(text, '\n');
}

struct error *layer_add_text_decoding(struct layer **top)
{
	const char *encoding = find_utf16(&(*top)->peeked);
	if (encoding)
		TRY(add_utf16(top, encoding));
	if (has_bare_returns(&(*top)->peeked)) {
		struct layer *newlines = xcalloc(1, sizeof(*newlines));
		*newlines = (struct layer){ .below = *top, .fill = fill_newlines };
		TRY(layer_peek(*top = newlines));
	}
	const char *head = strbuf_text(&(*top)->peeked);
	(*top)->peeked_used = text_skip_mark(head) - head;
	return NULL;
}
