#include "report/table.h"

#include <assert.h>
#include <string.h>

struct table *table_create(const struct table_schema *schema)
{
	size_t count = 0;
	while (schema->columns[count].key || schema->columns[count].heading)
		count++;
	assert(count > 0 && count <= TABLE_MAX_COLUMNS);

	struct table *table = xcalloc(1, sizeof(*table));
	table->columns = arena_alloc(&table->arena, (count + 1) * sizeof(*table->columns));
	memcpy(table->columns, schema->columns, count * sizeof(*table->columns));
	table->column_count = count;
	table->schema = *schema;
	table->schema.columns = table->columns;
	return table;
}

void table_destroy(struct table *table)
{
	if (!table)
		return;
	if (table->source.destroy)
		table->source.destroy(table->source.context);
	free(table->cells);
	arena_deinit(&table->arena);
	free(table);
}

void table_set_title(struct table *table, const char *format, ...)
{
	STRBUF(title);
	STRBUF_ADD_ARGS(&title, format);
	table->title = arena_strdup(&table->arena, strbuf_text(&title));
}

void table_add_row(struct table *table, const struct cell *cells, size_t count)
{
	size_t width = table->column_count;
	assert(count <= width && !table->source.fill);

	table->cells = array_grow(table->cells, table->row_count, width * sizeof(*cells));
	struct cell *row = &table->cells[table->row_count++ * width];
	for (size_t i = 0; i < width; i++) {
		row[i] = i < count ? cells[i] : cell_omitted();
		if (row[i].kind == CELL_TEXT)
			row[i].text = arena_strdup(&table->arena, row[i].text);
	}
}

void table_set_source(struct table *table, struct row_source source)
{
	assert(!table->row_count && !table->source.fill);
	table->source = source;
	table->row_count = source.count;
}

void table_get_row(const struct table *table, size_t row, struct cell cells[TABLE_MAX_COLUMNS])
{
	size_t width = table->column_count;
	if (!table->source.fill) {
		memcpy(cells, &table->cells[row * width], width * sizeof(*cells));
		return;
	}
	for (size_t i = 0; i < width; i++)
		cells[i] = cell_omitted();
	table->source.fill(table->source.context, row, cells);
}

size_t table_columns_for(const struct table *table, enum audience reader,
			 size_t indexes[TABLE_MAX_COLUMNS])
{
	size_t count = 0;
	for (size_t i = 0; i < table->column_count; i++) {
		const struct table_column *column = &table->columns[i];
		if (audience_has(column->audience, reader) && (column->key || reader == FOR_PEOPLE))
			indexes[count++] = i;
	}
	return count;
}

void column_add_readable(struct strbuf *buf, const struct table_column *column, struct cell cell)
{
	if (cell.kind == CELL_NONE && column->missing) {
		strbuf_adds(buf, column->missing);
		return;
	}
	if (column->plus && cell_is_number(cell) && cell_number(cell) > 0 &&
	    isfinite(cell_number(cell)))
		strbuf_addc(buf, '+');
	cell_add_readable(buf, cell, column->unit);
}
