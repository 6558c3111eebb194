#include "stats/duration_stats.h"

#include "base/mem.h"
#include "stats/percentile.h"

struct duration_stats duration_stats_of(int64_t *samples_ns, size_t count)
{
	if (!count)
		return (struct duration_stats){ 0 };
	struct duration_stats stats = { (int64_t)count, .min_ns = INT64_MAX, .max_ns = INT64_MIN };
	for (size_t i = 0; i < count; i++) {
		stats.total_ns += samples_ns[i];
		stats.min_ns = MIN(stats.min_ns, samples_ns[i]);
		stats.max_ns = MAX(stats.max_ns, samples_ns[i]);
	}
	stats.mean_ns = (stats.total_ns + stats.count / 2) / stats.count;
	/* Each selection leaves the larger samples behind its own, and the next needs only those.
	 */
	static const double percents[] = { 50, 95, 99 };
	int64_t *results[] = { &stats.p50_ns, &stats.p95_ns, &stats.p99_ns };
	for (size_t i = 0, skipped = 0; i < ARRAY_SIZE(percents); i++) {
		struct percentile_rank rank = percentile_rank(count, percents[i]);
		rank.index -= skipped;
		*results[i] = percentile_select_rank(samples_ns + skipped, count - skipped, rank);
		skipped += rank.index;
	}
	return stats;
}
