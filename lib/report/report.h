/*
 * A result as a value: an ordered list of sentences, tables and plots. Whoever computes one knows
 * nothing of terminals or HTML; each renderer owns its layout and its escaping.
 *
 *			text		CSV		JSON		Markdown, HTML
 *	finding		bold		stderr		"notes"		first and largest
 *	note		dim		stderr		"notes"		small
 *	warning		stderr		stderr		"notes"		marked
 *	heading, line	yes		no		no		yes
 *	plot, drawing	yes		no		no		yes
 */
#pragma once

#include "base/error.h"
#include "report/plot.h"
#include "report/table.h"

#include <stdio.h>

enum item_kind {
	ITEM_FINDING, /* a sentence that answers the question */
	ITEM_NOTE,    /* a definition or a caveat */
	ITEM_WARNING, /* a reason to distrust the numbers */
	ITEM_HEADING,
	ITEM_LINE,    /* text for people alone, which may hold newlines */
	ITEM_DRAWING, /* a picture on a page, and its text elsewhere */
	ITEM_TABLE,
	ITEM_PLOT,
};

struct report_item {
	enum item_kind kind;
	char *text;
	struct table *table;
	struct plot *plot;
	char *svg;
	bool flows;	     /* its text is paragraphs, which may be broken at other places */
	struct flame *flame; /* of a line, whose place it takes on a page */
};

struct report {
	char *title;	/* of a page; may be NULL */
	char *subtitle; /* may be NULL */
	struct report_item *items;
	size_t count;
};

NEVER_NULL struct report *report_create(void);
void report_destroy(struct report *report);
DEFINE_AUTO(report)

void report_set_title(struct report *report, const char *title, const char *subtitle);

void report_say(struct report *report, enum item_kind kind, const char *format, ...) PRINTF(3, 4);
#define report_finding(report, ...) report_say(report, ITEM_FINDING, __VA_ARGS__)
#define report_note(report, ...) report_say(report, ITEM_NOTE, __VA_ARGS__)
#define report_warning(report, ...) report_say(report, ITEM_WARNING, __VA_ARGS__)
#define report_heading(report, ...) report_say(report, ITEM_HEADING, __VA_ARGS__)
#define report_line(report, ...) report_say(report, ITEM_LINE, __VA_ARGS__)

/* A line that holds paragraphs, which were broken by hand. */
void report_paragraphs(struct report *report, const char *text);

/* Both add an empty one, which the report owns. */
NEVER_NULL struct table *report_table(struct report *report, const struct table_schema *schema);
NEVER_NULL struct plot *report_plot(struct report *report, const char *title, struct plot_axis x,
				    struct plot_axis y);

/* @svg goes into a page as it is, so whatever text it holds must be escaped already. */
void report_drawing(struct report *report, const char *svg, const char *text);

/* Takes over @flame, of report/flame.h. Only HTML can show it; elsewhere a line says so. */
void report_flame(struct report *report, struct flame *flame);

/* Moves the items of @from whose kind is in @kinds, a mask of ITEM_BIT(), to the end of @report. */
#define ITEM_BIT(kind) (1u << (kind))
#define ITEMS_ALL (~0u)
#define ITEMS_REMARKS (ITEM_BIT(ITEM_FINDING) | ITEM_BIT(ITEM_NOTE) | ITEM_BIT(ITEM_WARNING))
void report_take(struct report *report, struct report *from, unsigned kinds);

enum report_format {
	REPORT_TEXT,
	REPORT_CSV,
	REPORT_JSON,
	REPORT_MARKDOWN,
	REPORT_HTML,
};

/* The zero value is plain ASCII text. */
struct render_options {
	enum report_format format;
	const char *command; /* JSON's "command" */
	bool color;
	bool unicode; /* plots may use braille and box characters */
	int columns;  /* of the terminal, which text must fit; 0 for no limit, and plots of 100 */
};

/* "text", "csv", "json", "markdown" or "html". Anything else is an ERROR_USAGE. */
MUST_CHECK struct error *report_format_parse(const char *name, enum report_format *format);

/* What suits @stream: colour on a terminal unless NO_COLOR is set, its width, and the locale. */
struct render_options render_options_for(FILE *stream, enum report_format format);

/* Fails when a write does, or on Ctrl-C; a JSON line is valid even then. Flushes @stream. */
MUST_CHECK struct error *report_render(const struct report *report,
				       const struct render_options *options, FILE *stream);

/* Writes a file, whole or not at all. */
MUST_CHECK struct error *report_save(const struct report *report, enum report_format format,
				     const char *path);
