#include "report/table.h"

#include "base/strlist.h"
#include "stats/order.h"

#include <assert.h>
#include <string.h>

struct table *table_create(const struct table_schema *schema)
{
	size_t count = 0;
	while (schema->columns[count].key || schema->columns[count].heading)
		count++;
	assert(count > 0);

	struct table *table = xcalloc(1, sizeof(*table));
	table->columns = arena_alloc(&table->arena, (2 * count + 1) * sizeof(*table->columns));
	memcpy(table->columns, schema->columns, count * sizeof(*table->columns));
	table->column_count = table->own_count = count;
	for (const struct table_column *own = schema->columns; own < schema->columns + count;
	     own++) {
		if (own->also)
			table->columns[table->column_count++] =
				(struct table_column){ own->also, .unit = own->unit, FOR_PROGRAMS };
	}
	assert(table->column_count <= TABLE_MAX_COLUMNS);
	table->schema = *schema;
	table->schema.columns = table->columns;
	return table;
}

void table_destroy(struct table *table)
{
	if (!table)
		return;
	if (table->source.deinit)
		table->source.deinit(table->source.context);
	free(table->source.context);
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

static void repeat_cells(const struct table *table, struct cell *cells)
{
	for (size_t own = 0, next = table->own_count; next < table->column_count; own++) {
		if (table->columns[own].also)
			cells[next++] = cells[own];
	}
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
	repeat_cells(table, row);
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
	repeat_cells(table, cells);
}

const struct table_column *table_find_column(const struct table *table, const char *key)
{
	for (size_t i = 0; table && i < table->column_count; i++) {
		if (table->columns[i].key && !strcmp(table->columns[i].key, key))
			return &table->columns[i];
	}
	return NULL;
}

struct table_column *table_column(struct table *table, const char *key)
{
	const struct table_column *column = table_find_column(table, key);
	assert(column);
	return &table->columns[column - table->columns];
}

struct row_order {
	const struct cell *rows;
	size_t width, count;
	size_t columns[TABLE_MAX_COLUMNS];
	char marks[TABLE_MAX_COLUMNS];
};

static int compare_cells(struct cell a, struct cell b, char mark)
{
	if (a.kind == CELL_TEXT && b.kind == CELL_TEXT)
		return mark == '~' ? strverscmp(a.text, b.text) : strcmp(a.text, b.text);
	double left = cell_is_number(a) ? cell_number(a) : -INFINITY;
	double right = cell_is_number(b) ? cell_number(b) : -INFINITY;
	return ((left > right) - (left < right)) * (mark == '-' ? -1 : 1);
}

static bool row_is_before(const void *context, uint32_t a, uint32_t b)
{
	const struct row_order *by = context;
	int order = 0;
	for (size_t i = 0; i < by->count && !order; i++)
		order = compare_cells(by->rows[a * by->width + by->columns[i]],
				      by->rows[b * by->width + by->columns[i]], by->marks[i]);
	return order < 0;
}

void table_sort(struct table *table, size_t first, const char *keys)
{
	size_t width = table->column_count, count = table->row_count - first;
	if (!count)
		return;
	STRLIST(words);
	strlist_split(&words, keys, " ");
	struct cell *rows = &table->cells[first * width];
	AUTO_FREE struct cell *unsorted = xreallocarray(NULL, count, width * sizeof(*rows));
	struct row_order by = { memcpy(unsorted, rows, count * width * sizeof(*rows)), width,
				words.count };
	for (size_t i = 0; i < words.count; i++) {
		const char *word = words.items[i];
		struct table_column *column = table_column(table, word + strspn(word, "-~"));
		by.columns[i] = column - table->columns;
		by.marks[i] = *word;
		if (!i && *word == '-')
			column->use = USE_ESSENTIAL;
	}
	AUTO_FREE uint32_t *order = order_by(count, row_is_before, &by);
	for (size_t i = 0; i < count; i++)
		memcpy(&rows[i * width], &unsorted[order[i] * width], width * sizeof(*rows));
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
	size_t start = buf->length;
	cell_add_readable(buf, cell, column->unit);
	for (size_t i = start; column->in_words && i < buf->length; i++) {
		if (buf->data[i] == '_')
			buf->data[i] = ' ';
	}
}
