/* Graph layout, by Graphviz where it is installed. */
#pragma once

#include "base/error.h"
#include "base/strbuf.h"

#include <stdbool.h>

bool graphviz_is_installed(void);

/* Adds the picture of the graph @dot in @format, "svg" or "png". Gives up after half a minute. */
MUST_CHECK struct error *graphviz_render(const char *dot, const char *format,
					 struct strbuf *picture);

/* Adds @text for an HTML-like label, or for a quoted attribute. */
void graphviz_add_text(struct strbuf *dot, const char *text);
