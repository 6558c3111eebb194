/*
 * Rows of typed cells under constant columns. One table serves every output format:
 *
 *	static const struct table_column columns[] = {
 *		{ "name", "call", UNIT_TEXT },
 *		{ "cpu_total_ns", "CPU total", UNIT_NS },
 *		{ 0 },
 *	};
 *	static const struct table_schema calls = { .name = "calls", .columns = columns };
 *
 *	struct table *table = report_table(report, &calls);
 *	TABLE_ADD(table, cell_text(name), cell_if(has_cpu, cell_int(total_ns)));
 */
#pragma once

#include "base/arena.h"
#include "report/cell.h"

#define TABLE_MAX_COLUMNS 64

/* Who gets to see a column or a table. */
enum audience {
	FOR_ALL,
	FOR_PEOPLE,   /* text, Markdown and HTML */
	FOR_PROGRAMS, /* CSV and JSON */
	FOR_NOBODY,
};

/* Where there is no room for all columns, the least useful go first. */
enum usefulness {
	USE_USUAL, /* table_rank_columns() judges it by its place and its cells */
	USE_LOW,
	USE_HIGH,
	USE_ESSENTIAL, /* says which row this is, or is the answer */
};

struct table_column {
	const char *key; /* for JSON and CSV; ends in its unit: "_ns", "_pct", "_bytes" */
	const char *heading;
	enum unit unit;
	enum audience audience;
	bool in_words; /* its cells are keys, which people see with spaces for underscores */
	bool plus;     /* people see a sign on positive numbers too */

	/* LAYOUT_FIXED: @before, then the cell as by "%*s". LAYOUT_RECORD: the heading's width. */
	int width;
	const char *before;

	const char *missing; /* what people see for not measured, if not "n/a" */

	/* The key that other tables have for the same idea. Programs get it too, after the rest. */
	const char *also;

	enum usefulness use;
	bool twin; /* of the column before it: alone, either would mislead, so both stay or go */
};

/* How text shows a table. */
enum table_layout {
	LAYOUT_ALIGNED, /* headings, a rule, and columns as wide as they need */
	LAYOUT_RECORD,	/* for each row, an indented "heading: value" line for each column */
	LAYOUT_FIXED,	/* exactly as the schema and its columns say */
};

struct table_schema {
	const char *name; /* JSON and CSV join the tables of a report that share one */
	const struct table_column *columns; /* up to one with neither key nor heading */
	enum audience audience;
	enum table_layout layout;
	const char *heading; /* LAYOUT_FIXED: the lines above the rule, without a last newline */
	int rule;	     /* LAYOUT_FIXED: how many dashes */
};

/* Rows that are computed while they are shown, and so take no memory. */
struct row_source {
	size_t count;
	/* Rows are asked for in order, perhaps in several passes. Text lives to the next call. */
	void (*fill)(void *context, size_t row, struct cell *cells);
	void *context;		       /* from malloc(): the table owns it */
	void (*deinit)(void *context); /* runs before the table frees the context; may be NULL */
};

struct table {
	struct table_schema schema;
	struct table_column *columns; /* the table's own copy, which its maker may adjust */
	size_t column_count;
	size_t own_count; /* of those, the schema's; the rest repeat one under its other key */
	size_t row_count;
	const char *title; /* a line above it, for people; may be NULL */

	struct cell *cells;
	struct row_source source;
	struct arena arena;
};

/* Copies the schema and the columns, but not their strings. Most callers want report_table(). */
NEVER_NULL struct table *table_create(const struct table_schema *schema);
void table_destroy(struct table *table);
DEFINE_AUTO(table)

void table_set_title(struct table *table, const char *format, ...) PRINTF(2, 3);

/* Copies the cells and their text. Columns past @count get cell_omitted(). */
void table_add_row(struct table *table, const struct cell *cells, size_t count);
#define TABLE_ADD(table, ...)                                                                      \
	do {                                                                                       \
		const struct cell row_[] = { __VA_ARGS__ };                                        \
		table_add_row(table, row_, ARRAY_SIZE(row_));                                      \
	} while (0)

/* Instead of added rows, for tables as long as a capture. */
void table_set_source(struct table *table, struct row_source source);

void table_get_row(const struct table *table, size_t row, struct cell cells[TABLE_MAX_COLUMNS]);

/* NULL if @table is, or has no column with @key. */
const struct table_column *table_find_column(const struct table *table, const char *key);
/* For its maker to adjust. The table must have it. */
struct table_column *table_column(struct table *table, const char *key);

/*
 * Sorts the rows from @first on by the columns that @keys names, parted by spaces; ties keep their
 * order. "-key" has the greatest number first, and what was not measured last. "~key" has text in
 * the order of versions, so "queue9" before "queue10".
 */
void table_sort(struct table *table, size_t first, const char *keys);

static inline bool audience_has(enum audience audience, enum audience reader)
{
	return audience == FOR_ALL || audience == reader;
}

/* Lists the columns that @reader sees, and returns how many there are. */
size_t table_columns_for(const struct table *table, enum audience reader,
			 size_t indexes[TABLE_MAX_COLUMNS]);

/*
 * Lists the columns that people see, the most useful first, and returns how many there are. The
 * first *@essential of them are to stay however narrow the screen is.
 *
 * Unless a column says otherwise, the first one and the text before the first measure are
 * essential, as they say which row this is; but not a text that is the same in every row. Then come
 * changes, what the rows are sorted by, percentages, and the rest from left to right. A column with
 * nothing but zeros and blanks comes last. A twin directly follows the column before it, in the
 * better of their places.
 */
size_t table_rank_columns(const struct table *table, size_t indexes[TABLE_MAX_COLUMNS],
			  size_t *essential);

/* cell_add_readable(), with the column's wishes. */
void column_add_readable(struct strbuf *buf, const struct table_column *column, struct cell cell);

static inline bool column_is_numeric(const struct table_column *column)
{
	return column->unit != UNIT_TEXT && column->unit != UNIT_BOOL;
}

static inline const char *column_heading(const struct table_column *column)
{
	return column->heading ? column->heading : column->key;
}
