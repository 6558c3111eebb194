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

/* The same from 0, and quicker if the answer lies a little after *@hint, which may hold anything
 * and gets the answer. */
#define SEARCH_ONWARD(index, hint, end, is_before)                                                 \
	({                                                                                         \
		size_t from_ = 0, to_ = (end);                                                     \
		/* NOLINTNEXTLINE(bugprone-macro-parentheses) */                                   \
		for (size_t index = *(hint)-1, stride_ = 2; (index) < to_; stride_ *= 2) {         \
			if (is_before)                                                             \
				from_ = (index) + 1;                                               \
			else                                                                       \
				to_ = (index);                                                     \
			(index) += stride_;                                                        \
		}                                                                                  \
		*(hint) = SEARCH_FIRST(index, from_, to_, is_before);                              \
	})
