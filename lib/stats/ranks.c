#include "stats/ranks.h"

#include "base/mem.h"
#include "stats/distributions.h"
#include "stats/robust.h"

#include <math.h>

/* How many of @size values lie below zero, if there is no shift. */
struct null_count {
	size_t size;
	double variance;
	double *at_most; /* the chance for each count; NULL where it is taken as normal */
};

static double chance_at_most(const struct null_count *null, size_t count)
{
	if (null->at_most)
		return null->at_most[count];
	return normal_tail(((double)null->size / 2 - (double)count - 0.5) / sqrt(null->variance));
}

/* From the number of ways to reach each count. */
static double *accumulate(const double *ways, size_t size)
{
	double *at_most = xcalloc(size + 1, sizeof(*at_most)), total = 0;
	for (size_t i = 0; i <= size; i++)
		at_most[i] = total += ways[i];
	for (size_t i = 0; i <= size; i++)
		at_most[i] /= total;
	return at_most;
}

/* The subsets of the ranks 1 to @count, by their sum. */
static double *signed_rank_chances(size_t count, size_t size)
{
	AUTO_FREE double *ways = xcalloc(size + 1, sizeof(*ways));
	ways[0] = 1;
	for (size_t rank = 1; rank <= count; rank++) {
		for (size_t sum = size; sum >= rank; sum--)
			ways[sum] += ways[sum - rank];
	}
	return accumulate(ways, size);
}

/*
 * The orders of i values and j others, by how many pairs are inverted: the greatest value is either
 * one of the i, and inverts j pairs, or one of the j. Row i is updated in place as j grows.
 */
static double *rank_sum_chances(size_t fewer, size_t more)
{
	size_t width = fewer * more + 1;
	AUTO_FREE double *ways = xcalloc((fewer + 1) * width, sizeof(*ways));
	for (size_t i = 0; i <= fewer; i++)
		ways[i * width] = 1;
	for (size_t j = 1; j <= more; j++) {
		for (size_t i = 1; i <= fewer; i++) {
			for (size_t inverted = j; inverted <= i * j; inverted++)
				ways[i * width + inverted] += ways[(i - 1) * width + inverted - j];
		}
	}
	return accumulate(ways + fewer * width, width - 1);
}

static struct shift shift_of(double *values, const struct null_count *null, double alpha)
{
	size_t size = null->size, not_above = 0, not_below = 0;
	for (size_t i = 0; i < size; i++) {
		if (fabs(values[i]) < SHIFT_ROUNDING)
			values[i] = 0;
		not_above += values[i] <= 0;
		not_below += values[i] >= 0;
	}
	struct shift shift = {
		.estimate = median_sorting(values, size),
		.low = -INFINITY,
		.high = INFINITY,
		.p = fmin(1, 2 * chance_at_most(null, MIN(not_above, not_below))),
	};
	for (size_t cut = 0; 2 * cut < size && 2 * chance_at_most(null, cut) <= alpha; cut++) {
		shift.low = values[cut];
		shift.high = values[size - 1 - cut];
	}
	return shift;
}

struct shift signed_rank_shift(struct observations differences, double alpha)
{
	size_t count = differences.count, size = count * (count + 1) / 2;
	AUTO_FREE double *means = xcalloc(size, sizeof(*means));
	for (size_t i = 0, at = 0; i < count; i++) {
		for (size_t j = i; j < count; j++)
			means[at++] = (differences.values[i] + differences.values[j]) / 2;
	}
	AUTO_FREE double *exact =
		size <= RANKS_EXACT_UP_TO ? signed_rank_chances(count, size) : NULL;
	struct null_count null = { size, (double)size * (double)(2 * count + 1) / 12, exact };
	return shift_of(means, &null, alpha);
}

struct shift rank_sum_shift(struct observations a, struct observations b, double alpha)
{
	size_t size = a.count * b.count;
	AUTO_FREE double *differences = xcalloc(size, sizeof(*differences));
	for (size_t i = 0; i < a.count; i++) {
		for (size_t j = 0; j < b.count; j++)
			differences[i * b.count + j] = b.values[j] - a.values[i];
	}
	AUTO_FREE double *exact = NULL;
	if (size <= RANKS_EXACT_UP_TO)
		exact = rank_sum_chances(MIN(a.count, b.count), MAX(a.count, b.count));
	struct null_count null = { size, (double)size * (double)(a.count + b.count + 1) / 12,
				   exact };
	return shift_of(differences, &null, alpha);
}

bool signed_rank_can_reject(size_t count, double alpha)
{
	return 2 * pow(0.5, (double)count) <= alpha;
}

bool rank_sum_can_reject(size_t count_a, size_t count_b, double alpha)
{
	double orders = 1;
	for (size_t i = 1; i <= count_a; i++)
		orders = orders * (double)(count_b + i) / (double)i;
	return 2 / orders <= alpha;
}
