#include "report/compose.h"

#include "report/render.h"

#include <string.h>

struct table *report_shown_table(const struct report *report, const char *name)
{
	for (size_t i = 0; i < report->count; i++) {
		const struct table *table = report_table_at(report, i, FOR_PEOPLE);
		if (table && table->schema.name && !strcmp(table->schema.name, name))
			return report->items[i].table;
	}
	return NULL;
}

struct cell table_cell(const struct table *table, size_t row, const char *key)
{
	const struct table_column *column = table_find_column(table, key);
	if (!column || row >= table->row_count)
		return cell_none();
	struct cell cells[TABLE_MAX_COLUMNS];
	table_get_row(table, row, cells);
	return cells[column - table->columns];
}

static struct report_item remove_item(struct report *report, size_t index)
{
	struct report_item item = report->items[index];
	report->count--;
	memmove(&report->items[index], &report->items[index + 1],
		(report->count - index) * sizeof(item));
	return item;
}

void report_take_table(struct report *report, struct report *from, const struct table *table)
{
	for (size_t i = 0; table && i < from->count; i++) {
		if (from->items[i].table == table) {
			struct report_item item = remove_item(from, i);
			*ARRAY_PUSH(report->items, report->count) = item;
			return;
		}
	}
}

void report_put_first(struct report *report, struct report *section)
{
	size_t lead = 0;
	while (lead < report->count && report->items[lead].kind != ITEM_HEADING)
		lead++;
	for (size_t i = lead; i < report->count; i++)
		*ARRAY_PUSH(section->items, section->count) = report->items[i];
	report->count = lead;
	report_take(report, section, ITEMS_ALL);
}

static bool is_said_again(const struct report *report, size_t index)
{
	for (size_t i = index + 1; i < report->count; i++) {
		if (report->items[i].kind == ITEM_NOTE &&
		    !strcmp(report->items[i].text, report->items[index].text))
			return true;
	}
	return false;
}

void report_drop_repeats(struct report *report)
{
	for (size_t i = report->count; i--;) {
		if (report->items[i].kind == ITEM_NOTE && is_said_again(report, i))
			free(remove_item(report, i).text);
	}
}

void report_bars(struct report *report, const struct table *table, struct bar_options options)
{
	const struct table_column *column = table_find_column(table, options.value_key);
	struct plot *plot = NULL;
	for (size_t row = 0; column && row < MIN(table->row_count, options.rows); row++) {
		struct cell value = table_cell(table, row, options.value_key);
		struct cell name = table_cell(table, row, options.name_key);
		if (!cell_is_number(value) || name.kind != CELL_TEXT)
			continue;
		if (!plot) {
			plot = report_plot(
				report, options.title,
				(struct plot_axis){ NULL, column->unit == UNIT_CHROMEOS_NS
								  ? UNIT_NS
								  : column->unit },
				(struct plot_axis){ 0 });
			plot_add_series(plot, NULL, MARK_BAR, options.positive);
			plot_add_series(plot, NULL, MARK_BAR, options.negative);
		}
		plot_add_point(plot->series[cell_number(value) < 0], cell_number(value),
			       plot_category(plot, name.text));
	}
}
