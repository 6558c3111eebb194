#include "analysis/verdict/verdict.h"
#include "stats/ranks.h"

#define ALPHA 0.05

size_t verdict_least_runs_for_ranks(size_t comparisons, bool paired)
{
	double alpha = ALPHA / (double)MAX(comparisons, 1);
	size_t runs = 1;
	while (paired ? !signed_rank_can_reject(runs, alpha)
		      : !rank_sum_can_reject(runs, runs, alpha))
		runs++;
	return runs;
}

size_t verdict_least_runs(bool paired)
{
	return verdict_least_runs_for_ranks(1, paired);
}
