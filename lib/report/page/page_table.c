#include "report/page/page.h"

#include "report/columns.h"

#define MAX_ROWS 1000

struct table_view {
	const struct table *table;
	size_t shown[TABLE_MAX_COLUMNS];
	size_t count;
};

static void add_value(struct strbuf *buf, const struct table_column *column, struct cell cell,
		      size_t width)
{
	STRBUF(text);
	column_add_readable(&text, column, cell);
	page_add_text(buf, strbuf_text(&text), width);
}

static void add_record(struct strbuf *buf, const struct table_view *view, const struct cell *cells)
{
	strbuf_adds(buf, "<dl>");
	for (size_t i = 0; i < view->count; i++) {
		const struct table_column *column = &view->table->columns[view->shown[i]];
		if (cells[view->shown[i]].kind == CELL_OMITTED)
			continue;
		strbuf_adds(buf, column_is_numeric(column) ? "<div class=n><dt>" : "<div><dt>");
		page_add_text(buf, column_heading(column), PAGE_NAME_WIDTH);
		strbuf_adds(buf, "<dd>");
		add_value(buf, column, cells[view->shown[i]], 4 * PAGE_NAME_WIDTH);
		strbuf_adds(buf, "</div>");
	}
	strbuf_adds(buf, "</dl>\n");
}

static bool holds_the_rest(const struct table_view *view, const struct cell *cells)
{
	for (size_t i = 0; i < view->count; i++) {
		struct cell cell = cells[view->shown[i]];
		if (cell.kind == CELL_TEXT && is_others_text(cell.text))
			return true;
	}
	return false;
}

/* A number carries its raw value, by which the page sorts. */
static void add_row(struct strbuf *buf, const struct table_view *view, const struct cell *cells)
{
	static const char *const starts[2][2] = { { "<td class=t", "<td class='t none'" },
						  { "<td", "<td class=none" } };
	strbuf_adds(buf, holds_the_rest(view, cells) ? "<tr class=rest>" : "<tr>");
	for (size_t i = 0; i < view->count; i++) {
		const struct table_column *column = &view->table->columns[view->shown[i]];
		struct cell cell = cells[view->shown[i]];
		strbuf_adds(buf, starts[column_is_numeric(column)][cell.kind <= CELL_OMITTED]);
		if (cell_is_number(cell)) {
			strbuf_adds(buf, " data-v=");
			if (!cell_add_raw(buf, cell))
				strbuf_adds(buf, cell.real < 0 ? "-Infinity" : "Infinity");
		}
		strbuf_addc(buf, '>');
		add_value(buf, column, cell, PAGE_NAME_WIDTH);
	}
	strbuf_adds(buf, "</tr>\n");
}

/* A column with a rank may be given up on a narrow screen, the highest first. */
static void add_head(struct strbuf *buf, const struct table_view *view)
{
	size_t ranked[TABLE_MAX_COLUMNS], essential;
	size_t count = table_rank_columns(view->table, ranked, &essential);
	strbuf_adds(buf, "<div class=scroll><table><thead><tr>");
	for (size_t i = 0; i < view->count; i++) {
		const struct table_column *column = &view->table->columns[view->shown[i]];
		strbuf_adds(buf, column_is_numeric(column) ? "<th" : "<th class=t");
		for (size_t rank = essential; rank < count; rank++) {
			if (ranked[rank] == view->shown[i])
				strbuf_addf(buf, " data-rank=%zu", rank - column->twin);
		}
		strbuf_adds(buf, "><button>");
		page_add_text(buf, column_heading(column), PAGE_NAME_WIDTH);
		strbuf_adds(buf, "</button>");
	}
	strbuf_adds(buf, "<tbody>\n");
}

/* Drops the columns that have nothing in any of @rows, and lists those that were not measured. */
static void drop_unmeasured(struct table_view *view, size_t rows, struct strbuf *headings)
{
	bool filled[TABLE_MAX_COLUMNS] = { true }, unmeasured[TABLE_MAX_COLUMNS] = { 0 };
	for (size_t row = 0; row < rows; row++) {
		struct cell cells[TABLE_MAX_COLUMNS];
		table_get_row(view->table, row, cells);
		for (size_t i = 0; i < view->count; i++) {
			filled[i] |= !cell_is_blank(cells[view->shown[i]]);
			unmeasured[i] |= cells[view->shown[i]].kind == CELL_NONE;
		}
	}
	size_t kept = 0;
	for (size_t i = 0; i < view->count; i++) {
		if (filled[i])
			view->shown[kept++] = view->shown[i];
		else if (unmeasured[i])
			strbuf_addf(headings, "%s%s", headings->length ? ", " : "",
				    column_heading(&view->table->columns[view->shown[i]]));
	}
	view->count = kept;
}

void page_add_table(struct strbuf *buf, const struct table *table, size_t budget)
{
	struct table_view view = { table };
	view.count = table_columns_for(table, FOR_PEOPLE, view.shown);
	bool records = table->schema.layout == LAYOUT_RECORD;
	size_t limit = buf->length + budget;
	STRBUF(unmeasured);
	if (!records && table->row_count && table->row_count <= MAX_ROWS)
		drop_unmeasured(&view, table->row_count, &unmeasured);

	strbuf_adds(buf, records ? "<div class=records>" : "<div class=table>");
	if (table->title) {
		strbuf_adds(buf, "<h3>");
		page_add_text(buf, table->title, PAGE_NAME_WIDTH);
		strbuf_adds(buf, "</h3>");
	}
	if (!records)
		add_head(buf, &view);

	size_t row = 0;
	for (; row < MIN(table->row_count, MAX_ROWS) && buf->length < limit; row++) {
		struct cell cells[TABLE_MAX_COLUMNS];
		table_get_row(table, row, cells);
		(records ? add_record : add_row)(buf, &view, cells);
	}
	if (!records)
		strbuf_adds(buf, "</table></div>");
	if (unmeasured.length) {
		strbuf_adds(buf, "<p class=note>Not measured: ");
		markup_add_text(buf, strbuf_text(&unmeasured));
		strbuf_adds(buf, ".</p>");
	}
	if (row < table->row_count)
		strbuf_addf(
			buf,
			"<p class=note>The first %zu of %zu rows; the rest are left out, to keep "
			"the page small.</p>",
			row, table->row_count);
	strbuf_adds(buf, "</div>\n");
}
