/* A report for a terminal, or for a pipe that a person reads. */
#include "base/text.h"

#include "base/log.h"
#include "report/canvas.h"

#define BOLD "\033[1m"
#define DIM "\033[2m"
#define PLAIN "\033[0m"

/* Rows past these do not widen an aligned column, so that a long table starts at once. */
#define MEASURED_ROWS 100000
#define MAX_ALIGNED_WIDTH 100

struct printer {
	struct sink *sink;
	bool color;
	struct strbuf cell;

	const struct table *table;
	size_t shown[TABLE_MAX_COLUMNS];
	size_t count;
};

static void add_line(struct printer *printer, const char *style, const char *text)
{
	struct strbuf *buf = &printer->sink->buf;
	bool styled = printer->color && style;
	if (styled)
		strbuf_adds(buf, style);
	strbuf_add_printable(buf, text);
	strbuf_adds(buf, styled ? PLAIN "\n" : "\n");
}

static void add_repeated(struct strbuf *buf, char byte, ptrdiff_t count)
{
	if (count > 0)
		memset(strbuf_extend(buf, count), byte, count);
}

/* Like "%*s", but counts columns rather than bytes. */
static void add_padded(struct strbuf *buf, const char *text, int width)
{
	ptrdiff_t padding = abs(width) - (ptrdiff_t)readable_width(text);
	if (width > 0)
		add_repeated(buf, ' ', padding);
	strbuf_adds(buf, text);
	if (width < 0)
		add_repeated(buf, ' ', padding);
}

static void trim_spaces(struct strbuf *buf)
{
	size_t length = buf->length;
	while (length && buf->data[length - 1] == ' ')
		length--;
	strbuf_truncate(buf, length);
}

static const struct table_column *shown_column(const struct printer *printer, size_t i)
{
	return &printer->table->columns[printer->shown[i]];
}

static const char *shown_text(struct printer *printer, const struct cell *cells, size_t i)
{
	strbuf_truncate(&printer->cell, 0);
	column_add_readable(&printer->cell, shown_column(printer, i), cells[printer->shown[i]]);
	return strbuf_text(&printer->cell);
}

static void add_rule(struct printer *printer, int length)
{
	STRBUF(rule);
	add_repeated(&rule, '-', length);
	if (length)
		add_line(printer, DIM, strbuf_text(&rule));
}

/* @widths is NULL in a fixed layout. */
static void add_rows(struct printer *printer, const int *widths)
{
	struct strbuf *buf = &printer->sink->buf;
	for (size_t row = 0; row < printer->table->row_count && sink_drain(printer->sink); row++) {
		struct cell cells[TABLE_MAX_COLUMNS];
		table_get_row(printer->table, row, cells);
		for (size_t i = 0; i < printer->count; i++) {
			const struct table_column *column = shown_column(printer, i);
			if (!widths && cells[printer->shown[i]].kind == CELL_OMITTED)
				continue;
			if (widths && i)
				strbuf_adds(buf, "  ");
			else if (!widths && column->before)
				strbuf_adds(buf, column->before);
			add_padded(buf, shown_text(printer, cells, i),
				   widths ? widths[i] : column->width);
		}
		trim_spaces(buf);
		strbuf_addc(buf, '\n');
	}
}

static void add_fixed(struct printer *printer)
{
	const struct table_schema *schema = &printer->table->schema;
	if (schema->heading)
		add_line(printer, BOLD, schema->heading);
	add_rule(printer, schema->rule);
	add_rows(printer, NULL);
}

static void add_aligned(struct printer *printer)
{
	int widths[TABLE_MAX_COLUMNS] = { 0 };
	for (size_t i = 0; i < printer->count; i++)
		widths[i] = (int)readable_width(column_heading(shown_column(printer, i)));
	for (size_t row = 0; row < MIN(printer->table->row_count, MEASURED_ROWS); row++) {
		struct cell cells[TABLE_MAX_COLUMNS];
		table_get_row(printer->table, row, cells);
		for (size_t i = 0; i < printer->count; i++) {
			size_t width = readable_width(shown_text(printer, cells, i));
			widths[i] = MAX(widths[i], (int)MIN(width, MAX_ALIGNED_WIDTH));
		}
	}

	STRBUF(headings);
	int total = 0;
	for (size_t i = 0; i < printer->count; i++) {
		total += widths[i] + (i ? 2 : 0);
		if (!column_is_numeric(shown_column(printer, i)))
			widths[i] = -widths[i];
		strbuf_adds(&headings, i ? "  " : "");
		add_padded(&headings, column_heading(shown_column(printer, i)), widths[i]);
	}
	trim_spaces(&headings);
	add_line(printer, BOLD, strbuf_text(&headings));
	add_rule(printer, total);
	add_rows(printer, widths);
}

static void add_records(struct printer *printer)
{
	int widest = 0;
	for (size_t i = 0; i < printer->count; i++)
		widest = MAX(widest, (int)readable_width(column_heading(shown_column(printer, i))));

	struct strbuf *buf = &printer->sink->buf;
	for (size_t row = 0; row < printer->table->row_count && sink_drain(printer->sink); row++) {
		struct cell cells[TABLE_MAX_COLUMNS];
		table_get_row(printer->table, row, cells);
		strbuf_adds(buf, row ? "\n" : "");
		for (size_t i = 0; i < printer->count; i++) {
			const struct table_column *column = shown_column(printer, i);
			if (cells[printer->shown[i]].kind == CELL_OMITTED)
				continue;
			AUTO_FREE char *label = xasprintf("%s: ", column_heading(column));
			strbuf_adds(buf, "  ");
			add_padded(buf, label, column->width ? -abs(column->width) : -widest - 2);
			strbuf_addf(buf, "%s\n", shown_text(printer, cells, i));
		}
	}
}

static void add_table(struct printer *printer, const struct table *table)
{
	printer->table = table;
	printer->count = table_columns_for(table, FOR_PEOPLE, printer->shown);
	if (table->title)
		add_line(printer, NULL, table->title);
	if (table->schema.layout == LAYOUT_FIXED)
		add_fixed(printer);
	else if (table->schema.layout == LAYOUT_RECORD)
		add_records(printer);
	else
		add_aligned(printer);
}

/* Whether an item stands between empty lines. Exact layouts get none that they did not ask for. */
static bool stands_apart(const struct report_item *item)
{
	return item->plot || (item->table && item->table->schema.layout == LAYOUT_ALIGNED);
}

static bool wants_gap(const struct report_item *above, const struct report_item *item)
{
	if (!above || above->kind == ITEM_HEADING)
		return false;
	return item->kind == ITEM_HEADING || stands_apart(above) ||
	       (stands_apart(item) && above->kind != ITEM_LINE);
}

void render_text(const struct report *report, const struct render_options *options,
		 struct sink *sink)
{
	static const char *const styles[ITEM_PLOT + 1] = {
		[ITEM_FINDING] = BOLD,
		[ITEM_HEADING] = BOLD,
		[ITEM_NOTE] = DIM,
	};
	struct printer printer = { .sink = sink, .color = options->color };
	const struct report_item *above = NULL;

	for (size_t i = 0; i < report->count && !sink->err; i++) {
		const struct report_item *item = &report->items[i];
		if (item->kind == ITEM_WARNING) {
			log_warning("%s", item->text);
			continue;
		}
		if (item->table && !report_table_at(report, i, FOR_PEOPLE))
			continue;
		if (wants_gap(above, item))
			strbuf_addc(&sink->buf, '\n');
		if (item->table)
			add_table(&printer, item->table);
		else if (item->plot)
			plot_add_terminal(&sink->buf, item->plot, options);
		else
			add_line(&printer, styles[item->kind], item->text);
		above = item;
	}
	strbuf_deinit(&printer.cell);
}
