/* How wide text is on a terminal, and how to make it fit. All text is UTF-8. */
#pragma once

#include "base/strbuf.h"

/* The width of the terminal behind @fd, as it is now. 0 if there is none, or it does not say. */
size_t terminal_columns(int fd);

/* The columns that text takes. */
size_t readable_width(const char *text);

/* How many bytes of @text, in whole characters, fit in @width columns. */
size_t readable_prefix(const char *text, size_t width);

/* Cut text that is wider than @width, at least 4, and put "..." at its end, or in its middle. */
void readable_shorten(struct strbuf *text, size_t width);
void readable_shorten_middle(struct strbuf *text, size_t width);
