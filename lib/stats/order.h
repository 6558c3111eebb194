/* Sorting long lists of integers. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* The indexes of @keys from the greatest key down, ties in their order. The caller frees them. */
size_t *order_falling(const int64_t *keys, size_t count);
