#include "stats/order.h"

#include "base/mem.h"

#include <string.h>

#define SHORT_LIST 8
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

/* Bits that rise with the number. */
static uint64_t rising_bits(double value)
{
	uint64_t bits;
	memcpy(&bits, &value, sizeof(bits));
	return bits >> 63 ? ~bits : bits | UINT64_C(1) << 63;
}

/* A radix sort on the bits in which they differ: whole numbers have many zeros at the end. */
void sort_rising(double *values, size_t count)
{
	uint64_t differing = 0;
	for (size_t i = 1; i < count; i++)
		differing |= rising_bits(values[i]) ^ rising_bits(values[0]);
	if (!differing)
		return;
	AUTO_FREE double *spare = xreallocarray(NULL, count, sizeof(*spare));
	double *from = values, *to = spare;
	for (int shift = __builtin_ctzll(differing); shift < 64 && differing >> shift;
	     shift += DIGIT_BITS) {
		size_t next[DIGITS + 1] = { 0 };
		for (size_t i = 0; i < count; i++)
			next[(rising_bits(from[i]) >> shift) % DIGITS + 1]++;
		for (size_t digit = 1; digit < DIGITS; digit++)
			next[digit] += next[digit - 1];
		for (size_t i = 0; i < count; i++)
			to[next[(rising_bits(from[i]) >> shift) % DIGITS]++] = from[i];
		double *sorted = to;
		to = from;
		from = sorted;
	}
	if (from != values)
		memcpy(values, from, count * sizeof(*values));
}

struct sorter {
	order_test *before;
	const void *context;
	uint32_t *spare;
};

static void insertion_sort(const struct sorter *sorter, uint32_t *items, size_t count)
{
	for (size_t i = 1; i < count; i++) {
		uint32_t item = items[i];
		size_t place = i;
		for (; place && sorter->before(sorter->context, item, items[place - 1]); place--)
			items[place] = items[place - 1];
		items[place] = item;
	}
}

static void merge_sort(const struct sorter *sorter, uint32_t *items, size_t count)
{
	if (count <= SHORT_LIST) {
		insertion_sort(sorter, items, count);
		return;
	}
	size_t middle = count / 2, reach = 1;
	merge_sort(sorter, items, middle);
	merge_sort(sorter, items + middle, count - middle);

	/* Only the end of the first half, as far back as the second reaches, has to move. */
	while (reach <= middle &&
	       sorter->before(sorter->context, items[middle], items[middle - reach]))
		reach *= 2;
	size_t moving = MIN(reach - 1, middle), to = middle - moving, left = 0, right = middle;
	const uint32_t *moved = memcpy(sorter->spare, items + to, moving * sizeof(*items));
	while (left < moving) {
		bool from_right =
			right < count && sorter->before(sorter->context, items[right], moved[left]);
		items[to++] = from_right ? items[right++] : moved[left++];
	}
}

void order_sort(uint32_t *indexes, size_t count, order_test *before, const void *context)
{
	AUTO_FREE uint32_t *spare = xreallocarray(NULL, count / 2 + 1, sizeof(*spare));
	merge_sort(&(struct sorter){ before, context, spare }, indexes, count);
}

uint32_t *order_by(size_t count, order_test *before, const void *context)
{
	uint32_t *indexes = xcalloc(count + 1, sizeof(*indexes));
	for (size_t i = 0; i < count; i++)
		indexes[i] = i;
	order_sort(indexes, count, before, context);
	return indexes;
}
