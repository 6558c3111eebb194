#include "report/columns.h"

struct table *report_sided_table(struct report *report, const struct table_schema *schema,
				 size_t sides)
{
	struct table *table = report_table(report, schema);
	table->columns[0].audience = sides > 1 ? FOR_ALL : FOR_PROGRAMS;
	return table;
}

struct short_text others_text(size_t count)
{
	struct short_text others;
	snprintf(others.text, sizeof(others.text), "(%zu other%s)", count, count == 1 ? "" : "s");
	return others;
}

bool is_others_text(const char *text)
{
	return *text == '(' && !strcmp(text, others_text(strtoul(text + 1, NULL, 10)).text);
}

void table_tidy(struct table *table)
{
	table_hide_if_empty(table);
	for (size_t column = 0; column < table->column_count; column++) {
		size_t row = 0;
		while (row < table->row_count &&
		       table->cells[row * table->column_count + column].kind <= CELL_OMITTED)
			row++;
		enum audience *audience = &table->columns[column].audience;
		if (row == table->row_count)
			*audience =
				audience_has(*audience, FOR_PROGRAMS) ? FOR_PROGRAMS : FOR_NOBODY;
	}
}
