/* Sorting long lists of numbers. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The indexes of @keys from the greatest key down, ties in their order. The caller frees them. */
size_t *order_falling(const int64_t *keys, size_t count);

/* Sorts numbers, of which none is NaN, in time that grows with their count alone. */
void sort_rising(double *values, size_t count);

typedef bool order_test(const void *context, uint32_t a, uint32_t b);

/* Sorts indexes by whether @a comes before @b, keeping ties in their order. What is nearly in
 * order, as traces are, takes nearly linear time. */
void order_sort(uint32_t *indexes, size_t count, order_test *before, const void *context);

/* The indexes below @count, sorted in that way. The caller frees them. */
uint32_t *order_by(size_t count, order_test *before, const void *context);
