/* What the renderers share. Each adds to a sink's buffer, and lets it drain after every row. */
#pragma once

#include "report/report.h"

struct sink {
	struct strbuf buf;
	FILE *stream;
	struct error *err; /* the first failed write, or Ctrl-C */
};

/* Writes the buffer now. */
void sink_write(struct sink *sink);

/* Writes the buffer once it is large. Returns whether to go on. */
bool sink_drain(struct sink *sink);

/* Writes the rest, frees the buffer, and hands over the error. */
MUST_CHECK struct error *sink_finish(struct sink *sink);

typedef void renderer(const struct report *report, const struct render_options *options,
		      struct sink *sink);
renderer render_text, render_csv, render_json, render_markdown, render_html;

/* Adds @text in quotes. Bad UTF-8 becomes U+FFFD. Safe in a terminal and in a <script>. */
void json_add_string(struct strbuf *buf, const char *text);
void json_add_cell(struct strbuf *buf, struct cell cell);

/* Adds @text for HTML or XML, as content or as a quoted attribute. */
void markup_add_text(struct strbuf *buf, const char *text);

/* The table of item @index, if it has one that @reader sees. */
const struct table *report_table_at(const struct report *report, size_t index,
				    enum audience reader);

/* The first item from @from on that holds a table for programs named @name; else the count. */
size_t report_find_table(const struct report *report, const char *name, size_t from);
