/*
 * RFC 4180, with the keys as its header. An empty line parts one table from the next. Sentences
 * go to stderr, so that stdout holds data alone.
 */
#include "base/log.h"
#include "base/text.h"
#include "report/render.h"

#define END_OF_RECORD "\r\n"

static bool reads_as_formula(const char *text)
{
	text += strspn(text, " \t\n");
	return *text && strchr("=+-@", *text);
}

static void add_text(struct strbuf *buf, const char *text)
{
	STRBUF(printable);
	strbuf_add_printable(&printable, text);
	text = strbuf_text(&printable);

	bool quoted = strpbrk(text, "\",;\t\n");
	if (quoted)
		strbuf_addc(buf, '"');
	if (reads_as_formula(text) || *text == '\t')
		strbuf_addc(buf, '\'');
	for (const char *quote; (quote = strchr(text, '"')); text = quote + 1) {
		strbuf_add(buf, text, quote - text);
		strbuf_adds(buf, "\"\"");
	}
	strbuf_adds(buf, text);
	if (quoted)
		strbuf_addc(buf, '"');
}

static void add_record(struct strbuf *buf, const struct cell *cells, const size_t *shown,
		       size_t count)
{
	size_t start = buf->length;
	for (size_t i = 0; i < count; i++) {
		if (i)
			strbuf_addc(buf, ',');
		if (cells[shown[i]].kind == CELL_TEXT)
			add_text(buf, cells[shown[i]].text);
		else
			cell_add_raw(buf, cells[shown[i]]);
	}
	if (buf->length == start)
		strbuf_adds(buf, "\"\"");
	strbuf_adds(buf, END_OF_RECORD);
}

/* @header is that of the rows above, which this table continues if it has the same. */
static void add_table(struct sink *sink, const struct table *table, struct strbuf *header)
{
	size_t shown[TABLE_MAX_COLUMNS];
	size_t count = table_columns_for(table, FOR_PROGRAMS, shown);
	struct cell cells[TABLE_MAX_COLUMNS];
	for (size_t i = 0; i < count; i++)
		cells[shown[i]] = cell_text(table->columns[shown[i]].key);

	STRBUF(keys);
	add_record(&keys, cells, shown, count);
	if (strcmp(strbuf_text(&keys), strbuf_text(header))) {
		if (header->length)
			strbuf_adds(&sink->buf, END_OF_RECORD);
		strbuf_adds(&sink->buf, strbuf_text(&keys));
		strbuf_truncate(header, 0);
		strbuf_adds(header, strbuf_text(&keys));
	}
	for (size_t row = 0; row < table->row_count && sink_drain(sink); row++) {
		table_get_row(table, row, cells);
		add_record(&sink->buf, cells, shown, count);
	}
}

void render_csv(const struct report *report, const struct render_options *options,
		struct sink *sink)
{
	(void)options;
	size_t tables = 0;
	for (size_t i = 0; i < report->count; i++) {
		const struct report_item *item = &report->items[i];
		if (item->kind == ITEM_WARNING)
			log_warning("%s", item->text);
		else if (ITEM_BIT(item->kind) & ITEMS_REMARKS)
			log_note("%s", item->text);

		const struct table *table = report_table_at(report, i, FOR_PROGRAMS);
		if (!table || report_find_table(report, table->schema.name, 0) < i)
			continue;
		if (tables++)
			strbuf_adds(&sink->buf, END_OF_RECORD);
		STRBUF(header);
		const char *name = table->schema.name;
		for (size_t at = i; at < report->count;
		     at = report_find_table(report, name, at + 1))
			add_table(sink, report->items[at].table, &header);
	}
}
