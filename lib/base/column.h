/*
 * Arrays that grow with a capture. They are mapped memory: growing copies nothing, elements start
 * as zero, and a page costs nothing until it is written. A zeroed struct is an empty column.
 */
#pragma once

#include "base/error.h"

#include <stdbool.h>
#include <stdint.h>

struct column {
	void *data; /* moves when the column grows */
	size_t capacity_bytes;
};

void column_deinit(struct column *column);

/* Makes room for @count elements of @size bytes in all. */
MUST_CHECK struct error *column_reserve(struct column *column, size_t count, size_t size);

/* 64-bit values in 32 bits each, with the few that need more kept aside. */
struct narrow_column {
	struct column cells; /* int32_t */
	struct column wide;  /* struct wide_value, by rising index */
	size_t wide_count;
};

#define NARROW_IS_WIDE INT32_MIN

void narrow_column_deinit(struct narrow_column *column);
/* Pure, so that a loop over a column need not load its address anew for each cell. */
__attribute__((pure, cold)) int64_t narrow_column_get_wide(const struct narrow_column *column,
							   size_t index);
MUST_CHECK struct error *narrow_column_set_wide(struct narrow_column *column, size_t index,
						int64_t value);

/* The sum of the absolute values of those that are kept aside. */
double narrow_column_wide_magnitude(const struct narrow_column *column);

/* A column for which no room was ever made reads as zeros. */
static inline int64_t narrow_column_get(const struct narrow_column *column, size_t index)
{
	const int32_t *cells = column->cells.data;
	if (!cells)
		return 0;
	if (__builtin_expect(cells[index] == NARROW_IS_WIDE, 0))
		return narrow_column_get_wide(column, index);
	return cells[index];
}

/* Of the cells from @begin up to @end. It must not overflow. */
static inline int64_t narrow_column_sum(const struct narrow_column *column, size_t begin,
					size_t end)
{
	int64_t sum = 0;
	for (size_t i = begin; column->cells.data && i < end; i++)
		sum += narrow_column_get(column, i);
	return sum;
}

static inline bool narrow_fits(int64_t value)
{
	return value > NARROW_IS_WIDE && value <= INT32_MAX;
}

/* The cell must have room. Only a wide value at an index that never had one can fail. */
MUST_CHECK static inline struct error *narrow_column_set(struct narrow_column *column, size_t index,
							 int64_t value)
{
	if (__builtin_expect(!narrow_fits(value), 0))
		return narrow_column_set_wide(column, index, value);
	((int32_t *)column->cells.data)[index] = (int32_t)value;
	return NULL;
}
