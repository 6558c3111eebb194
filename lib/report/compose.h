/* Making a page from the reports of several commands. */
#pragma once

#include "report/report.h"

/* The first table named @name that people see, or NULL. */
struct table *report_shown_table(const struct report *report, const char *name);

/* The cell of @row in the column with @key; not measured if there is no such cell. */
struct cell table_cell(const struct table *table, size_t row, const char *key);

/* Like report_take(), for one table, which may be NULL. */
void report_take_table(struct report *report, struct report *from, const struct table *table);

/* Moves all of @section to where the first heading of @report is. */
void report_put_first(struct report *report, struct report *section);

/* Of notes that say the same, keeps the last. */
void report_drop_repeats(struct report *report);

struct bar_options {
	const char *title;
	const char *name_key, *value_key;
	size_t rows;
	enum plot_color positive, negative;
};

/* Plots one column of the first rows of @table, unless that is NULL or none was measured. */
void report_bars(struct report *report, const struct table *table, struct bar_options options);
