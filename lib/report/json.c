/* A report as one line: {"command":...,"tables":{NAME:[{KEY:VALUE,...},...]},"notes":[...]} */
#include "base/text.h"
#include "report/render.h"

static bool is_plain(char byte)
{
	return byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\' && byte != '<';
}

/* Adds one character that is not plain, and returns its length. */
static size_t add_special(struct strbuf *buf, const char *text)
{
	size_t length = text_utf8_length(text);
	if (!length) {
		strbuf_adds(buf, "\\ufffd");
		return 1;
	}
	uint32_t code = text_utf8_code(text, length);
	if (code == '"' || code == '\\')
		strbuf_addf(buf, "\\%c", *text);
	else if (code == '<' || text_is_control(code))
		strbuf_addf(buf, "\\u%04x", code);
	else
		strbuf_add(buf, text, length);
	return length;
}

void json_add_string(struct strbuf *buf, const char *text)
{
	strbuf_addc(buf, '"');
	while (*text) {
		size_t plain = 0;
		while (is_plain(text[plain]))
			plain++;
		strbuf_add(buf, text, plain);
		text += plain;
		if (*text)
			text += add_special(buf, text);
	}
	strbuf_addc(buf, '"');
}

void json_add_cell(struct strbuf *buf, struct cell cell)
{
	if (cell.kind == CELL_TEXT)
		json_add_string(buf, cell.text);
	else if (!cell_add_raw(buf, cell))
		strbuf_adds(buf, "null");
}

/* What stands for a cell: its key, and its text if that is the same as in the row before. */
struct json_column {
	struct strbuf piece, text;
	size_t key_length;
};

static void add_member(struct strbuf *buf, struct json_column *column, struct cell cell)
{
	if (cell.kind != CELL_TEXT) {
		strbuf_add(buf, column->piece.data, column->key_length);
		json_add_cell(buf, cell);
		return;
	}
	if (column->piece.length == column->key_length ||
	    strcmp(cell.text, strbuf_text(&column->text)) != 0) {
		strbuf_truncate(&column->text, 0);
		strbuf_adds(&column->text, cell.text);
		strbuf_truncate(&column->piece, column->key_length);
		json_add_string(&column->piece, cell.text);
	}
	strbuf_add(buf, column->piece.data, column->piece.length);
}

static void add_rows(struct sink *sink, const struct table *table, size_t *written)
{
	size_t shown[TABLE_MAX_COLUMNS];
	size_t count = table_columns_for(table, FOR_PROGRAMS, shown);
	struct json_column columns[TABLE_MAX_COLUMNS] = { 0 };
	for (size_t i = 0; i < count; i++) {
		strbuf_adds(&columns[i].piece, i ? "," : "");
		json_add_string(&columns[i].piece, table->columns[shown[i]].key);
		strbuf_addc(&columns[i].piece, ':');
		columns[i].key_length = columns[i].piece.length;
	}

	struct strbuf *buf = &sink->buf;
	for (size_t row = 0; row < table->row_count && sink_drain(sink); row++) {
		struct cell cells[TABLE_MAX_COLUMNS];
		table_get_row(table, row, cells);
		if ((*written)++)
			strbuf_addc(buf, ',');
		strbuf_addc(buf, '{');
		for (size_t i = 0; i < count; i++)
			add_member(buf, &columns[i], cells[shown[i]]);
		strbuf_addc(buf, '}');
	}
	for (size_t i = 0; i < count; i++) {
		strbuf_deinit(&columns[i].piece);
		strbuf_deinit(&columns[i].text);
	}
}

static void add_tables(struct sink *sink, const struct report *report)
{
	const char *comma = "";
	for (size_t i = 0; i < report->count; i++) {
		const struct table *table = report_table_at(report, i, FOR_PROGRAMS);
		if (!table || report_find_table(report, table->schema.name, 0) < i)
			continue;
		const char *name = table->schema.name;
		strbuf_adds(&sink->buf, comma);
		json_add_string(&sink->buf, name);
		strbuf_adds(&sink->buf, ":[");
		size_t written = 0;
		for (size_t at = i; at < report->count;
		     at = report_find_table(report, name, at + 1))
			add_rows(sink, report->items[at].table, &written);
		strbuf_addc(&sink->buf, ']');
		comma = ",";
	}
}

void render_json(const struct report *report, const struct render_options *options,
		 struct sink *sink)
{
	struct strbuf *buf = &sink->buf;
	strbuf_adds(buf, "{\"command\":");
	json_add_string(buf, text_or(options->command, ""));
	strbuf_adds(buf, ",\"tables\":{");
	add_tables(sink, report);
	strbuf_adds(buf, "},\"notes\":[");

	const char *comma = "";
	for (size_t i = 0; i < report->count; i++) {
		if (ITEM_BIT(report->items[i].kind) & ITEMS_REMARKS) {
			strbuf_adds(buf, comma);
			json_add_string(buf, report->items[i].text);
			comma = ",";
		}
	}
	if (sink->err)
		strbuf_addf(buf, "%s\"Interrupted: rows are missing.\"", comma);
	strbuf_adds(buf, "]}\n");
}
