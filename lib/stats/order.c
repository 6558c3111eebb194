#include "stats/order.h"

#include "base/mem.h"

#define DIGIT_BITS 11
#define DIGITS (1 << DIGIT_BITS)

/* A radix sort on each key's distance from the greatest, which has few digits. */
size_t *order_falling(const int64_t *keys, size_t count)
{
	size_t *order = xcalloc(count + 1, sizeof(*order));
	AUTO_FREE size_t *spare = xcalloc(count + 1, sizeof(*spare));
	int64_t least = INT64_MAX, greatest = INT64_MIN;
	for (size_t i = 0; i < count; i++) {
		order[i] = i;
		least = MIN(least, keys[i]);
		greatest = MAX(greatest, keys[i]);
	}
	uint64_t top = greatest, spread = top - least;
	for (int shift = 0; shift < 64 && spread >> shift; shift += DIGIT_BITS) {
		size_t next[DIGITS + 1] = { 0 };
		for (size_t i = 0; i < count; i++)
			next[((top - keys[i]) >> shift) % DIGITS + 1]++;
		for (size_t digit = 1; digit < DIGITS; digit++)
			next[digit] += next[digit - 1];
		for (size_t i = 0; i < count; i++)
			spare[next[((top - keys[order[i]]) >> shift) % DIGITS]++] = order[i];
		size_t *sorted = spare;
		spare = order;
		order = sorted;
	}
	return order;
}
