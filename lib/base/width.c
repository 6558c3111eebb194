#include "base/width.h"

#include "base/text.h"

#include <sys/ioctl.h>

size_t terminal_columns(int fd)
{
	struct winsize size;
	return ioctl(fd, TIOCGWINSZ, &size) ? 0 : size.ws_col;
}

/* wcwidth() needs a UTF-8 locale, and output must not depend on the locale. */
static size_t character_width(uint32_t code)
{
	static const uint32_t wide[][2] = {
		{ 0x1100, 0x115f }, { 0x2614, 0x2615 }, { 0x26a1, 0x26a1 },   { 0x2705, 0x2705 },
		{ 0x2728, 0x2728 }, { 0x274c, 0x274c }, { 0x2b50, 0x2b50 },   { 0xfe10, 0xfe19 },
		{ 0xfe30, 0xfe6f }, { 0xffe0, 0xffe6 }, { 0x2e80, 0xa4cf },   { 0xac00, 0xd7a3 },
		{ 0xf900, 0xfaff }, { 0xff00, 0xff60 }, { 0x1f300, 0x1faff }, { 0x20000, 0x3fffd },
	};
	if ((code >= 0x300 && code <= 0x36f) || (code >= 0x200b && code <= 0x200f) ||
	    (code >= 0xfe00 && code <= 0xfe0f))
		return 0;
	for (size_t i = 0; i < ARRAY_SIZE(wide); i++) {
		if (code >= wide[i][0] && code <= wide[i][1])
			return 2;
	}
	return 1;
}

/* Steps over one character, and returns its width. */
static size_t next_width(const char **text)
{
	const unsigned char *bytes = (const unsigned char *)*text;
	size_t length = bytes[0] < 0x80 ? 1 : text_utf8_length(*text);
	*text += MAX(length, 1);
	if (length <= 1)
		return 1;
	return character_width(text_utf8_code((const char *)bytes, length));
}

size_t readable_width(const char *text)
{
	size_t width = 0;
	while (text[width] && (unsigned char)text[width] < 0x80)
		width++;
	for (text += width; *text;)
		width += next_width(&text);
	return width;
}

void readable_shorten(struct strbuf *text, size_t width)
{
	const char *start = strbuf_text(text);
	size_t taken = 0, keep = 0;
	for (const char *at = start; *at;) {
		/* Counting every character bounds the bytes too. */
		size_t next = next_width(&at);
		taken += MAX(next, 1);
		if (taken + strlen("...") <= width)
			keep = at - start;
		if (taken > width) {
			strbuf_truncate(text, keep);
			strbuf_adds(text, "...");
			return;
		}
	}
}

size_t readable_prefix(const char *text, size_t width)
{
	const char *at = text;
	for (size_t taken = 0; *at;) {
		const char *next = at;
		taken += next_width(&next);
		if (taken > width)
			break;
		at = next;
	}
	return at - text;
}

void readable_shorten_middle(struct strbuf *text, size_t width)
{
	size_t whole = readable_width(strbuf_text(text)), kept = width - strlen("...");
	if (whole <= width)
		return;
	AUTO_FREE char *full = strbuf_take(text);
	size_t tail_width = kept / 3;
	strbuf_add(text, full, readable_prefix(full, kept - tail_width));
	const char *tail = full + readable_prefix(full, whole - tail_width);
	if (readable_width(tail) > tail_width)
		next_width(&tail);
	strbuf_addf(text, "...%s", tail);
}
