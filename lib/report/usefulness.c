/* Which columns of a table people would miss least. */
#include "report/table.h"

#include "stats/order.h"

#define JUDGED_ROWS 1000

enum column_rank {
	RANK_ESSENTIAL,
	RANK_HIGH,
	RANK_SORTED_BY,
	RANK_SHARE,
	RANK_USUAL,
	RANK_LOW,
	RANK_ZEROS,
	RANK_BLANK,
};

struct contents {
	bool any, nonzero;
	size_t numbers, falls, rises;
	double last;
	char *first_text;
	size_t repeats; /* of that */
};

static void take_cell(struct contents *seen, struct cell cell)
{
	if (cell.kind == CELL_TEXT && !seen->first_text)
		seen->first_text = xstrdup(cell.text);
	else if (cell.kind == CELL_TEXT)
		seen->repeats += !strcmp(cell.text, seen->first_text);
	if (cell_is_blank(cell))
		return;
	seen->any = true;
	seen->nonzero |= !cell_is_number(cell) || cell_number(cell) != 0;
	if (!cell_is_number(cell))
		return;
	double number = cell_number(cell);
	seen->falls += seen->numbers && number < seen->last;
	seen->rises += seen->numbers && number > seen->last;
	seen->numbers++;
	seen->last = number;
}

static enum column_rank rank_of(const struct table_column *column, const struct contents *seen,
				size_t rows, bool names_row)
{
	if (!seen->any)
		return RANK_BLANK;
	if (names_row && column->use == USE_USUAL && rows > 1 && seen->repeats == rows - 1)
		return RANK_LOW;
	if (column->use == USE_ESSENTIAL || (column->use == USE_USUAL && names_row))
		return RANK_ESSENTIAL;
	if (!seen->nonzero)
		return RANK_ZEROS;
	if (column->use == USE_HIGH || (column->use == USE_USUAL && column->plus))
		return RANK_HIGH;
	/* A few rows may fall by chance. */
	if (seen->falls >= (column->use == USE_LOW ? 5 : 2) && !seen->rises)
		return RANK_SORTED_BY;
	if (column->use == USE_LOW)
		return RANK_LOW;
	return column->unit == UNIT_PERCENT ? RANK_SHARE : RANK_USUAL;
}

static bool is_before(const void *context, uint32_t a, uint32_t b)
{
	const enum column_rank *ranks = context;
	return ranks[a] < ranks[b];
}

size_t table_rank_columns(const struct table *table, size_t indexes[TABLE_MAX_COLUMNS],
			  size_t *essential)
{
	size_t shown[TABLE_MAX_COLUMNS], count = table_columns_for(table, FOR_PEOPLE, shown);
	struct contents seen[TABLE_MAX_COLUMNS] = { 0 };
	size_t rows = MIN(table->row_count, JUDGED_ROWS);
	for (size_t row = 0; row < rows; row++) {
		struct cell cells[TABLE_MAX_COLUMNS];
		table_get_row(table, row, cells);
		for (size_t i = 0; i < count; i++)
			take_cell(&seen[i], cells[shown[i]]);
	}

	enum column_rank ranks[TABLE_MAX_COLUMNS];
	bool past_measure = false;
	for (size_t i = 0; i < count; i++) {
		const struct table_column *column = &table->columns[shown[i]];
		enum unit unit = column->unit;
		past_measure |= unit != UNIT_TEXT && unit != UNIT_COUNT && unit != UNIT_MOMENT;
		ranks[i] =
			rank_of(column, &seen[i], rows, !i || (unit == UNIT_TEXT && !past_measure));
		free(seen[i].first_text);
		if (i && column->twin)
			ranks[i] = ranks[i - 1] = MIN(ranks[i], ranks[i - 1]);
	}
	*essential = 0;
	for (size_t i = 0; i < count; i++)
		*essential += ranks[i] == RANK_ESSENTIAL;
	AUTO_FREE uint32_t *order = order_by(count, is_before, ranks);
	for (size_t i = 0; i < count; i++)
		indexes[i] = shown[order[i]];
	return count;
}
