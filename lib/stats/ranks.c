#include "stats/ranks.h"

#include <math.h>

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
