/* Binary search, over anything that has an index. */
#pragma once

#include <stddef.h>

/*
 * The first @index from @begin up to @end for which @is_before is false, or else @end. It must be
 * true up to some index and false from there on:
 *
 *	size_t earlier = SEARCH_FIRST(i, 0, count, times[i] < now);
 */
#define SEARCH_FIRST(index, begin, end, is_before)                                                 \
	({                                                                                         \
		size_t low_ = (begin), high_ = (end);                                              \
		while (low_ < high_) {                                                             \
			/* NOLINTNEXTLINE(bugprone-macro-parentheses) */                           \
			size_t index = low_ + (high_ - low_) / 2;                                  \
			if (is_before)                                                             \
				low_ = (index) + 1;                                                \
			else                                                                       \
				high_ = (index);                                                   \
		}                                                                                  \
		low_;                                                                              \
	})
