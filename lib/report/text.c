/* A report for a terminal, or for a pipe that a person reads. */
#include "base/text.h"

#include "base/log.h"
#include "base/strlist.h"
#include "base/wrap.h"
#include "report/canvas.h"
#include "report/fit.h"

#define BOLD "\033[1m"
#define DIM "\033[2m"
#define PLAIN "\033[0m"

#define MEASURED_ROWS 100000 /* of a fixed layout */

struct printer {
	struct sink *sink;
	bool color;
	size_t columns; /* 0 for no limit */
	struct strbuf cell;

	const struct table *table;
	size_t shown[TABLE_MAX_COLUMNS];
	size_t count;
};

static void add_styled(struct printer *printer, const char *style, const char *text)
{
	bool styled = printer->color && style;
	strbuf_addf(&printer->sink->buf, "%s%s%s\n", styled ? style : "", text,
		    styled ? PLAIN : "");
}

static void add_prose(struct printer *printer, const char *style, const char *text, bool flows)
{
	STRBUF(printable);
	STRBUF(fitted);
	strbuf_add_printable(&printable, text);
	(flows ? wrap_add_paragraphs : wrap_add)(&fitted, strbuf_text(&printable),
						 printer->columns);
	add_styled(printer, style, strbuf_text(&fitted));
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
		add_styled(printer, DIM, strbuf_text(&rule));
}

static void add_fixed_row(struct printer *printer, size_t row, struct strbuf *buf)
{
	struct cell cells[TABLE_MAX_COLUMNS];
	table_get_row(printer->table, row, cells);
	for (size_t i = 0; i < printer->count; i++) {
		const struct table_column *column = shown_column(printer, i);
		if (cells[printer->shown[i]].kind == CELL_OMITTED)
			continue;
		if (column->before)
			strbuf_adds(buf, column->before);
		add_padded(buf, shown_text(printer, cells, i), column->width);
	}
	trim_spaces(buf);
}

static bool fixed_fits(struct printer *printer)
{
	const struct table *table = printer->table;
	if (!printer->columns)
		return true;
	STRLIST(headings);
	strlist_split(&headings, text_or(table->schema.heading, ""), "\n");
	size_t widest = table->schema.rule;
	for (size_t i = 0; i < headings.count; i++)
		widest = MAX(widest, readable_width(headings.items[i]));
	STRBUF(line);
	for (size_t row = 0;
	     row < MIN(table->row_count, MEASURED_ROWS) && widest <= printer->columns; row++) {
		strbuf_truncate(&line, 0);
		add_fixed_row(printer, row, &line);
		widest = MAX(widest, readable_width(strbuf_text(&line)));
	}
	return widest <= printer->columns;
}

static void add_fixed(struct printer *printer)
{
	const struct table_schema *schema = &printer->table->schema;
	if (schema->heading)
		add_styled(printer, BOLD, schema->heading);
	add_rule(printer, schema->rule);
	struct strbuf *buf = &printer->sink->buf;
	for (size_t row = 0; row < printer->table->row_count && sink_drain(printer->sink); row++) {
		add_fixed_row(printer, row, buf);
		strbuf_addc(buf, '\n');
	}
}

/* A fixed layout without headings is a list of terms, each with its meaning in the last column. */
static void add_list(struct printer *printer)
{
	size_t last = printer->count - 1;
	for (size_t row = 0; row < printer->table->row_count && sink_drain(printer->sink); row++) {
		struct cell cells[TABLE_MAX_COLUMNS];
		table_get_row(printer->table, row, cells);
		STRBUF(label);
		for (size_t i = 0; i <= last; i++) {
			const struct table_column *column = shown_column(printer, i);
			strbuf_adds(&label, text_or(column->before, ""));
			if (i < last)
				add_padded(&label, shown_text(printer, cells, i), column->width);
		}
		wrap_add_labelled(&printer->sink->buf, strbuf_text(&label),
				  shown_text(printer, cells, last), printer->columns);
		strbuf_addc(&printer->sink->buf, '\n');
	}
}

/* A word that is wider than the column is cut, as it would else run under the others. */
static void add_wrapped(struct strbuf *buf, const char *text, const struct fit *fit)
{
	size_t width = fit->widths[fit->count - 1], indent = 0;
	for (size_t i = 0; i + 1 < fit->count; i++)
		indent += fit->widths[i] + COLUMN_GAP;
	while (*text) {
		size_t length = MIN(wrap_line_length(text, width), readable_prefix(text, width));
		strbuf_add(buf, text, length);
		text += length + strspn(text + length, " ");
		if (*text)
			strbuf_addf(buf, "\n%*s", (int)indent, "");
	}
}

/* Adds the printer's cell as the @i-th of its row. */
static void add_aligned_cell(struct printer *printer, const struct fit *fit, size_t i,
			     struct strbuf *buf)
{
	bool numeric = column_is_numeric(shown_column(printer, i));
	int width = (int)fit->widths[i];
	add_repeated(buf, ' ', i ? COLUMN_GAP : 0);
	if (fit->wraps_last && i + 1 == fit->count) {
		add_wrapped(buf, strbuf_text(&printer->cell), fit);
		return;
	}
	if (fit->shortens && !numeric && width > (int)strlen("..."))
		readable_shorten_middle(&printer->cell, width);
	add_padded(buf, strbuf_text(&printer->cell), numeric ? width : -width);
}

static void say_what_is_missing(struct printer *printer, const struct fit *fit)
{
	STRBUF(text);
	for (size_t i = 0; i < fit->left_out_count; i++) {
		const struct table_column *column = &printer->table->columns[fit->left_out[i]];
		strbuf_addf(&text, "%s%s", i ? ", " : "Left out: ",
			    text_or(column->heading, text_or(column->key, "remarks")));
	}
	if (fit->shortens)
		strbuf_adds(&text, text.length ? "; names are shortened" : "Names are shortened");
	if (!text.length)
		return;
	strbuf_addf(&text, ". To see all, pipe the output or widen to %zu columns.",
		    fit->whole_width);
	add_prose(printer, DIM, text.data, false);
}

static void add_aligned(struct printer *printer)
{
	struct fit fit = table_fit(printer->table, printer->columns);
	if (!printer->table->row_count && printer->columns && fit.whole_width > printer->columns)
		return; /* some of its headings would tell nothing */
	memcpy(printer->shown, fit.shown, sizeof(fit.shown));
	printer->count = fit.count;

	STRBUF(headings);
	size_t total = 0;
	for (size_t i = 0; i < fit.count; i++) {
		total += fit.widths[i] + (i ? COLUMN_GAP : 0);
		strbuf_truncate(&printer->cell, 0);
		strbuf_add_printable(&printer->cell, column_heading(shown_column(printer, i)));
		add_aligned_cell(printer, &fit, i, &headings);
	}
	trim_spaces(&headings);
	add_styled(printer, BOLD, strbuf_text(&headings));
	add_rule(printer, (int)total);

	struct strbuf *buf = &printer->sink->buf;
	for (size_t row = 0; row < printer->table->row_count && sink_drain(printer->sink); row++) {
		struct cell cells[TABLE_MAX_COLUMNS];
		table_get_row(printer->table, row, cells);
		for (size_t i = 0; i < fit.count; i++) {
			shown_text(printer, cells, i);
			add_aligned_cell(printer, &fit, i, buf);
		}
		trim_spaces(buf);
		strbuf_addc(buf, '\n');
	}
	say_what_is_missing(printer, &fit);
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
			AUTO_FREE char *heading = xasprintf("  %s: ", column_heading(column));
			STRBUF(label);
			add_padded(&label, heading,
				   -2 - (column->width ? abs(column->width) : widest + 2));
			wrap_add_labelled(buf, label.data, shown_text(printer, cells, i),
					  printer->columns);
			strbuf_addc(buf, '\n');
		}
	}
}

static void add_table(struct printer *printer, const struct table *table)
{
	printer->table = table;
	printer->count = table_columns_for(table, FOR_PEOPLE, printer->shown);
	if (table->title)
		add_prose(printer, NULL, table->title, false);
	bool fixed = table->schema.layout == LAYOUT_FIXED;
	if (fixed && fixed_fits(printer))
		add_fixed(printer);
	else if (fixed && !table->schema.heading)
		add_list(printer);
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
	struct printer printer = { sink, options->color, options->columns };
	const struct report_item *above = NULL;

	for (size_t i = 0; i < report->count && !sink->err; i++) {
		const struct report_item *item = &report->items[i];
		if (item->kind == ITEM_WARNING) {
			if (printer.columns) /* on a terminal, in its place */
				sink_write(sink);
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
			add_prose(&printer, styles[item->kind], item->text, item->flows);
		above = item;
	}
	strbuf_deinit(&printer.cell);
}
