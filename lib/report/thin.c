#include "report/scale.h"

/* Which of @count equal parts of @scale holds @value; -1 if none does. */
static inline ptrdiff_t part_of(const struct scale *scale, double value, size_t count)
{
	double share = scale_share(scale, value);
	if (!(share >= 0 && share <= 1))
		return -1;
	return (ptrdiff_t)MIN(share * (double)count, (double)count - 1);
}

struct column_points {
	size_t first, lowest, highest, last;
};

static void keep_column(const struct plot_series *series, struct column_points column,
			struct plot_series *kept)
{
	size_t order[] = { column.first, MIN(column.lowest, column.highest),
			   MAX(column.lowest, column.highest), column.last };
	for (size_t i = 0; i < ARRAY_SIZE(order); i++) {
		if (!i || order[i] != order[i - 1])
			*ARRAY_PUSH(kept->points, kept->count) = series->points[order[i]];
	}
}

/* A point whose x goes backwards counts for the column reached, which bounds the result. */
static void thin_line(const struct plot_series *series, const struct plot_grid *grid,
		      struct plot_series *kept)
{
	const struct plot_point *points = series->points;
	struct column_points column = { 0 };
	ptrdiff_t current = -1;

	for (size_t i = 0; i < series->count; i++) {
		ptrdiff_t part = part_of(grid->x, points[i].x, grid->columns);
		bool hidden = grid->y->logarithmic && points[i].y <= 0;
		if (part < 0 || (hidden && series->mark != MARK_HISTOGRAM))
			continue;
		if (part > current) {
			if (current >= 0)
				keep_column(series, column, kept);
			column = (struct column_points){ i, i, i, i };
			current = part;
		}
		if (points[i].y < points[column.lowest].y)
			column.lowest = i;
		if (points[i].y > points[column.highest].y)
			column.highest = i;
		column.last = i;
	}
	if (current >= 0)
		keep_column(series, column, kept);
}

static bool lies_further_out(struct plot_point point, struct plot_point other, bool upper,
			     bool right)
{
	if (point.y != other.y)
		return upper == (point.y > other.y);
	return right == (point.x > other.x);
}

static void thin_scatter(const struct plot_series *series, const struct plot_grid *grid,
			 struct plot_series *kept)
{
	/* For each cell, one more than the index of the point kept for it. */
	AUTO_FREE uint32_t *cells = xcalloc(grid->columns * grid->rows, sizeof(*cells));
	for (size_t i = 0; i < series->count; i++) {
		struct plot_point point = series->points[i];
		ptrdiff_t column = part_of(grid->x, point.x, grid->columns);
		ptrdiff_t row = part_of(grid->y, point.y, grid->rows);
		if (column < 0 || row < 0)
			continue;
		uint32_t *cell = &cells[row * grid->columns + column];
		if (!*cell || !kept->points) {
			*ARRAY_PUSH(kept->points, kept->count) = point;
			*cell = kept->count;
		} else if (lies_further_out(point, kept->points[*cell - 1], row > 0, column > 0)) {
			kept->points[*cell - 1] = point;
		}
	}
}

static void keep_rows(const struct plot_series *series, const struct plot_grid *grid,
		      struct plot_series *kept)
{
	for (size_t i = 0; i < series->count; i++) {
		if (part_of(grid->y, series->points[i].y, 1) == 0)
			*ARRAY_PUSH(kept->points, kept->count) = series->points[i];
	}
}

struct plot_series series_thin(const struct plot_series *series, const struct plot_grid *grid)
{
	struct plot_series kept = { series->name, series->mark, series->color };
	if (mark_is_scatter(series->mark))
		thin_scatter(series, grid, &kept);
	else if (series->mark == MARK_BAR || series->mark == MARK_INTERVAL)
		keep_rows(series, grid, &kept);
	else
		thin_line(series, grid, &kept);
	return kept;
}
