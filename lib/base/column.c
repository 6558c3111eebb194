#include "base/column.h"

#include "base/search.h"
#include "base/text.h"

#include <sys/mman.h>

#define SMALLEST_BYTES ((size_t)64 << 10)
#define HUGE_PAGE_BYTES ((size_t)2 << 20)

struct wide_value {
	size_t index;
	int64_t value;
};

void column_deinit(struct column *column)
{
	if (column->data)
		munmap(column->data, column->capacity_bytes);
	*column = (struct column){ 0 };
}

struct error *column_reserve(struct column *column, size_t count, size_t size)
{
	size_t needed;
	if (__builtin_mul_overflow(count, size, &needed) || needed > SIZE_MAX / 2)
		return error_new("out of memory: no room for %zu rows", count);
	if (needed <= column->capacity_bytes)
		return NULL;
	size_t bytes = SMALLEST_BYTES;
	while (bytes < needed)
		bytes *= 2;

	void *data = column->data
			     ? mremap(column->data, column->capacity_bytes, bytes, MREMAP_MAYMOVE)
			     : mmap(NULL, bytes, PROT_READ | PROT_WRITE,
				    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (data == MAP_FAILED)
		return error_new(
			"out of memory: no room for a column of %s; take a shorter capture, "
			"or allow more memory",
			text_bytes(bytes).text);
	/* Faulting small pages in costs more than parsing what goes into them. */
	if (bytes > HUGE_PAGE_BYTES)
		madvise(data, bytes, MADV_HUGEPAGE);
	*column = (struct column){ data, bytes };
	return NULL;
}

void narrow_column_deinit(struct narrow_column *column)
{
	column_deinit(&column->cells);
	column_deinit(&column->wide);
	column->wide_count = 0;
}

/* How many wide values lie before @index. */
static size_t wide_rank(const struct narrow_column *column, size_t index)
{
	const struct wide_value *wide = column->wide.data;
	return SEARCH_FIRST(i, 0, column->wide_count, wide[i].index < index);
}

int64_t narrow_column_get_wide(const struct narrow_column *column, size_t index)
{
	return ((const struct wide_value *)column->wide.data)[wide_rank(column, index)].value;
}

struct error *narrow_column_set_wide(struct narrow_column *column, size_t index, int64_t value)
{
	size_t rank = wide_rank(column, index);
	struct wide_value *wide = column->wide.data;
	if (rank == column->wide_count || wide[rank].index != index) {
		TRY(column_reserve(&column->wide, column->wide_count + 1, sizeof(*wide)));
		wide = column->wide.data;
		memmove(wide + rank + 1, wide + rank,
			(column->wide_count++ - rank) * sizeof(*wide));
	}
	wide[rank] = (struct wide_value){ index, value };
	((int32_t *)column->cells.data)[index] = NARROW_IS_WIDE;
	return NULL;
}

double narrow_column_wide_magnitude(const struct narrow_column *column)
{
	const struct wide_value *wide = column->wide.data;
	const int32_t *cells = column->cells.data;
	double sum = 0;
	for (size_t i = 0; i < column->wide_count; i++) {
		if (cells[wide[i].index] == NARROW_IS_WIDE)
			sum += wide[i].value < 0 ? -(double)wide[i].value : (double)wide[i].value;
	}
	return sum;
}
