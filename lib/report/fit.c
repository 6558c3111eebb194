#include "report/fit.h"

/* Rows past these do not widen a column, so that a long table starts at once. */
#define MEASURED_ROWS 100000
#define MAX_ALIGNED_WIDTH 100

#define LEAST_FIGURES 3 /* columns beside the essential ones, for which names give way */
#define SHORT_NAME 20	/* and how far they do so */
#define SHORTEST_NAME 6 /* when all those have gone */
#define WRAPPED_PROSE 24

/* Arrays go by the index of the column. */
struct fitting {
	const struct table *table;
	size_t columns;
	size_t natural[TABLE_MAX_COLUMNS];
	bool filled[TABLE_MAX_COLUMNS], has_words[TABLE_MAX_COLUMNS], kept[TABLE_MAX_COLUMNS];
	size_t prose; /* the column that may wrap, or SIZE_MAX */
};

static bool is_text(const struct fitting *fitting, size_t index)
{
	return fitting->table->columns[index].unit == UNIT_TEXT;
}

static void measure(struct fitting *fitting, const struct fit *all)
{
	const struct table *table = fitting->table;
	size_t most = fitting->columns ? SIZE_MAX : MAX_ALIGNED_WIDTH;
	for (const size_t *at = all->shown; at < all->shown + all->count; at++)
		fitting->natural[*at] = readable_width(column_heading(&table->columns[*at]));
	STRBUF(text);
	for (size_t row = 0; row < MIN(table->row_count, MEASURED_ROWS); row++) {
		struct cell cells[TABLE_MAX_COLUMNS];
		table_get_row(table, row, cells);
		for (const size_t *at = all->shown; at < all->shown + all->count; at++) {
			strbuf_truncate(&text, 0);
			column_add_readable(&text, &table->columns[*at], cells[*at]);
			size_t width = readable_width(strbuf_text(&text));
			fitting->natural[*at] = MAX(fitting->natural[*at], MIN(width, most));
			fitting->filled[*at] |= cells[*at].kind > CELL_OMITTED && width;
			fitting->has_words[*at] |=
				cells[*at].kind == CELL_TEXT && strchr(cells[*at].text, ' ');
		}
	}
}

static size_t width_at(const struct fitting *fitting, size_t index, size_t longest_name)
{
	size_t natural = fitting->natural[index];
	if (index == fitting->prose)
		return MIN(natural, MIN(WRAPPED_PROSE, longest_name));
	return is_text(fitting, index) ? MIN(natural, longest_name) : natural;
}

static size_t total_at(const struct fitting *fitting, size_t longest_name)
{
	size_t total = 0;
	for (size_t i = 0; i < fitting->table->column_count; i++) {
		if (fitting->kept[i])
			total += (total ? COLUMN_GAP : 0) + width_at(fitting, i, longest_name);
	}
	return total;
}

static bool fits(const struct fitting *fitting, size_t longest_name)
{
	return total_at(fitting, longest_name) <= fitting->columns;
}

static void choose_columns(struct fitting *fitting)
{
	size_t ranked[TABLE_MAX_COLUMNS], essential;
	size_t count = table_rank_columns(fitting->table, ranked, &essential), figures = 0;
	for (size_t i = 0, end; i < count; i = end) {
		size_t least = i < essential		 ? SHORTEST_NAME
			       : figures < LEAST_FIGURES ? SHORT_NAME
							 : SIZE_MAX;
		end = i + 1 + (i + 1 < count && fitting->table->columns[ranked[i + 1]].twin);
		for (size_t k = i; k < end; k++)
			fitting->kept[ranked[k]] = !k || fitting->filled[ranked[k]];
		bool stay = !i || fits(fitting, least);
		for (size_t k = i; k < end; k++) {
			fitting->kept[ranked[k]] &= stay;
			figures += fitting->kept[ranked[k]] && i >= essential;
		}
	}
}

static void narrow(struct fitting *fitting, struct fit *fit)
{
	size_t last = fit->shown[fit->count - 1];
	if (fit->count > 1 && is_text(fitting, last) && fitting->has_words[last])
		fitting->prose = last;
	choose_columns(fitting);
	size_t longest_name = MAX(fitting->columns, SHORTEST_NAME);
	while (longest_name > SHORTEST_NAME && !fits(fitting, longest_name))
		longest_name--;
	size_t spare = fitting->columns - MIN(fitting->columns, total_at(fitting, longest_name));

	size_t count = fit->count;
	fit->count = 0;
	for (size_t i = 0; i < count; i++) {
		size_t index = fit->shown[i], natural = fitting->natural[index];
		if (!fitting->kept[index]) {
			if (fitting->filled[index])
				fit->left_out[fit->left_out_count++] = index;
			continue;
		}
		size_t width = width_at(fitting, index, longest_name);
		if (index == fitting->prose)
			width = MIN(natural, width + spare);
		fit->wraps_last = index == fitting->prose;
		fit->shortens |= !fit->wraps_last && width < natural;
		fit->widths[fit->count] = width;
		fit->shown[fit->count++] = index;
	}
}

struct fit table_fit(const struct table *table, size_t columns)
{
	struct fit fit = { 0 };
	struct fitting fitting = { table, columns, .prose = SIZE_MAX };
	fit.count = table_columns_for(table, FOR_PEOPLE, fit.shown);
	measure(&fitting, &fit);
	for (size_t i = 0; i < fit.count; i++) {
		fit.widths[i] = fitting.natural[fit.shown[i]];
		fit.whole_width += fit.widths[i] + (i ? COLUMN_GAP : 0);
	}
	if (columns && fit.whole_width > columns)
		narrow(&fitting, &fit);
	return fit;
}
