/* A report for a merge request, in the Markdown that GitHub and GitLab share. */
#include "base/text.h"
#include "report/canvas.h"

static void add_escaped(struct strbuf *buf, const char *text)
{
	STRBUF(printable);
	strbuf_add_printable(&printable, text);
	const char *start = strbuf_text(&printable);
	for (const char *at = start; *at; at++) {
		if (*at == '\n') {
			strbuf_adds(buf, "<br>");
			continue;
		}
		bool opens_list =
			at == start && (*at == '-' || *at == '+') && (at[1] < '0' || at[1] > '9');
		if (strchr("\\`*_[]<>|~&#@$", *at) || opens_list)
			strbuf_addc(buf, '\\');
		strbuf_addc(buf, *at);
	}
}

static void add_block(struct strbuf *buf, const char *open, const char *text, const char *close)
{
	if (text_is_empty(text))
		return;
	strbuf_adds(buf, open);
	add_escaped(buf, text);
	strbuf_addf(buf, "%s\n\n", close);
}

static void add_table(struct sink *sink, const struct table *table)
{
	struct strbuf *buf = &sink->buf;
	size_t shown[TABLE_MAX_COLUMNS];
	size_t count = table_columns_for(table, FOR_PEOPLE, shown);

	add_block(buf, "", table->title, "");
	for (size_t i = 0; i < count; i++) {
		strbuf_adds(buf, "| ");
		add_escaped(buf, column_heading(&table->columns[shown[i]]));
		strbuf_addc(buf, ' ');
	}
	strbuf_adds(buf, "|\n");
	for (size_t i = 0; i < count; i++)
		strbuf_adds(buf, column_is_numeric(&table->columns[shown[i]]) ? "|--:" : "|:--");
	strbuf_adds(buf, "|\n");

	STRBUF(text);
	for (size_t row = 0; row < table->row_count && sink_drain(sink); row++) {
		struct cell cells[TABLE_MAX_COLUMNS];
		table_get_row(table, row, cells);
		for (size_t i = 0; i < count; i++) {
			strbuf_truncate(&text, 0);
			column_add_readable(&text, &table->columns[shown[i]], cells[shown[i]]);
			strbuf_adds(buf, "| ");
			add_escaped(buf, strbuf_text(&text));
			strbuf_addc(buf, ' ');
		}
		strbuf_adds(buf, "|\n");
	}
	strbuf_addc(buf, '\n');
}

/* Indented rather than fenced, so that no name can end the block. */
static void add_verbatim(struct strbuf *buf, const char *text)
{
	STRBUF(printable);
	strbuf_add_printable(&printable, text);
	for (const char *line = strbuf_text(&printable); *line; line += *line == '\n') {
		size_t length = strcspn(line, "\n");
		strbuf_addf(buf, "    %.*s\n", (int)length, line);
		line += length;
	}
	strbuf_addc(buf, '\n');
}

static void add_plot(struct strbuf *buf, const struct plot *plot)
{
	STRBUF(drawn);
	plot_add_terminal(&drawn, plot, &(struct render_options){ .columns = 90 });
	add_verbatim(buf, strbuf_text(&drawn));
}

void render_markdown(const struct report *report, const struct render_options *options,
		     struct sink *sink)
{
	static const char *const marks[][2] = {
		[ITEM_FINDING] = { "**", "**" },
		[ITEM_NOTE] = { "", "" },
		[ITEM_WARNING] = { "> **Warning:** ", "" },
		[ITEM_HEADING] = { "### ", "" },
		[ITEM_LINE] = { "", "" },
	};
	(void)options;
	add_block(&sink->buf, "## ", report->title, "");
	add_block(&sink->buf, "", report->subtitle, "");
	for (size_t i = 0; i < report->count && !sink->err; i++) {
		const struct report_item *item = &report->items[i];
		if (report_table_at(report, i, FOR_PEOPLE))
			add_table(sink, item->table);
		else if (item->plot)
			add_plot(&sink->buf, item->plot);
		else if (item->svg)
			add_verbatim(&sink->buf, item->text);
		else if (item->text)
			add_block(&sink->buf, marks[item->kind][0], item->text,
				  marks[item->kind][1]);
	}
}
