#include "model/gap.h"

#include "base/search.h"

bool gaps_overlap(const struct gap *gaps, size_t count, int64_t start_ns, int64_t end_ns)
{
	size_t low = SEARCH_FIRST(i, 0, count, gaps[i].last_ns <= start_ns);
	return low < count && gaps[low].first_ns < end_ns;
}
