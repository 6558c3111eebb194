#include "formats/gap.h"

bool gaps_overlap(const struct gap *gaps, size_t count, int64_t start_ns, int64_t end_ns)
{
	size_t low = 0, high = count;
	while (low < high) {
		size_t middle = low + (high - low) / 2;
		if (gaps[middle].last_ns <= start_ns)
			low = middle + 1;
		else
			high = middle;
	}
	return low < count && gaps[low].first_ns < end_ns;
}
