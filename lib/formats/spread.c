#include "formats/spread.h"

#include "base/mem.h"
#include "stats/percentile.h"

struct spread spread_of(int64_t *samples_ns, size_t count)
{
	if (!count)
		return (struct spread){ 0 };
	struct spread spread = { (int64_t)count, .min_ns = INT64_MAX, .max_ns = INT64_MIN };
	for (size_t i = 0; i < count; i++) {
		spread.total_ns += samples_ns[i];
		spread.min_ns = MIN(spread.min_ns, samples_ns[i]);
		spread.max_ns = MAX(spread.max_ns, samples_ns[i]);
	}
	spread.mean_ns = (spread.total_ns + spread.count / 2) / spread.count;
	/* Each selection leaves the larger samples behind its own, and the next needs only those.
	 */
	static const double percents[] = { 50, 95, 99 };
	int64_t *results[] = { &spread.p50_ns, &spread.p95_ns, &spread.p99_ns };
	for (size_t i = 0, skipped = 0; i < ARRAY_SIZE(percents); i++) {
		struct percentile_rank rank = percentile_rank(count, percents[i]);
		rank.index -= skipped;
		*results[i] = percentile_select_rank(samples_ns + skipped, count - skipped, rank);
		skipped += rank.index;
	}
	return spread;
}
