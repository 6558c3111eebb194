#include "stats/matrix.h"

#include "base/mem.h"

#include <math.h>

static void swap_rows(double *matrix, size_t columns, size_t one, size_t other)
{
	for (size_t i = 0; i < columns && one != other; i++) {
		double kept = matrix[one * columns + i];
		matrix[one * columns + i] = matrix[other * columns + i];
		matrix[other * columns + i] = kept;
	}
}

static void add_to_row(double *row, const double *other, double factor, size_t count)
{
	for (size_t i = 0; i < count && factor != 0; i++)
		row[i] += factor * other[i];
}

/* Gauss-Jordan, with the largest pivot of each column. */
void matrix_solve(double *square, size_t size, double *right, size_t columns)
{
	for (size_t at = 0; at < size; at++) {
		size_t pivot = at;
		for (size_t row = at + 1; row < size; row++)
			if (fabs(square[row * size + at]) > fabs(square[pivot * size + at]))
				pivot = row;
		swap_rows(square, size, at, pivot);
		swap_rows(right, columns, at, pivot);
		for (size_t row = 0; row < size; row++) {
			double factor =
				row == at ? 0 : -square[row * size + at] / square[at * size + at];
			add_to_row(&square[row * size + at], &square[at * size + at], factor,
				   size - at);
			add_to_row(&right[row * columns], &right[at * columns], factor, columns);
		}
	}
	for (size_t i = 0; i < size * columns; i++)
		right[i] /= square[i / columns * (size + 1)];
}

double *matrix_product(const double *left, const double *right, size_t size)
{
	double *product = xcalloc(size * size, sizeof(*product));
	for (size_t row = 0; row < size; row++)
		for (size_t i = 0; i < size; i++)
			add_to_row(&product[row * size], &right[i * size], left[row * size + i],
				   size);
	return product;
}
