/*
 * Exact medians without a copy of the durations. One pass counts each name's samples in buckets of
 * growing width; a second collects those in the buckets that hold the middle, to select among them.
 */
#include "measures/gl/call_totals.h"

#include "base/parallel.h"
#include "stats/percentile.h"

#include <string.h>

#define OCTAVES 64
#define MANY_NAMES 1024

/* One name on one clock. */
struct median_series {
	uint32_t first_bucket, last_bucket; /* of the one or two middle samples */
	size_t below;			    /* samples in earlier buckets */
	int64_t *kept;			    /* NULL if the median is known already */
	size_t kept_count;
};

struct median_search {
	const struct view *view;
	size_t parts, series_count;
	int fraction_bits; /* an octave has 2 to this power buckets */
	uint32_t *counts[MAX_PARTS];
	struct median_series *series;
	int64_t **next[MAX_PARTS]; /* where each part puts its next sample of each series */
};

/* A positive float's bits rise with its value: the exponent, then the fraction. */
static inline uint32_t bucket_of(int64_t ns, int fraction_bits)
{
	float value = (float)MAX(ns, 1);
	uint32_t bits;
	memcpy(&bits, &value, sizeof(bits));
	return (bits - (127u << 23)) >> (23 - fraction_bits);
}

static inline __attribute__((always_inline)) void visit_part(struct median_search *search,
							     size_t part, bool collect)
{
	const struct apitrace_profile *profile = search->view->profile;
	const struct median_series *all = search->series;
	const int bits = search->fraction_bits;
	uint32_t *counts = search->counts[part];
	int64_t **next = search->next[part];
	size_t end = view_part_begin(search->view, part + 1, search->parts);
	for (size_t row = view_part_begin(search->view, part, search->parts); row < end; row++) {
#pragma GCC unroll 2
		for (enum clock clock = CPU; clock < CLOCKS; clock++) {
			if (!row_has_clock(profile, row, clock))
				continue;
			size_t index = apitrace_name_id(profile, row) * CLOCKS + clock;
			int64_t ns = row_ns(profile, row, clock);
			uint32_t bucket = bucket_of(ns, bits);
			const struct median_series *series = &all[index];
			if (!collect)
				counts[(index * OCTAVES << bits) + bucket]++;
			else if (bucket - series->first_bucket <=
					 series->last_bucket - series->first_bucket &&
				 series->kept)
				*next[index]++ = ns;
		}
	}
}

static void count_part(void *search, size_t part)
{
	visit_part(search, part, false);
}

static void collect_part(void *search, size_t part)
{
	visit_part(search, part, true);
}

static void find_middle(struct median_search *search, size_t index, size_t samples)
{
	struct median_series *series = &search->series[index];
	size_t base = index * OCTAVES << search->fraction_bits, seen = 0;
	for (uint32_t bucket = 0; seen <= samples / 2; bucket++) {
		if (seen <= (samples - 1) / 2) {
			series->first_bucket = bucket;
			series->below = seen;
		}
		series->last_bucket = bucket;
		for (size_t part = 0; part < search->parts; part++)
			seen += search->counts[part][base + bucket];
	}
	series->kept_count = seen - series->below;
	int64_t *next = series->kept = xcalloc(series->kept_count, sizeof(*series->kept));
	for (size_t part = 0; part < search->parts; part++) {
		search->next[part][index] = next;
		for (uint32_t bucket = series->first_bucket; bucket <= series->last_bucket;
		     bucket++)
			next += search->counts[part][base + bucket];
	}
}

static int64_t select_middle(struct median_series *series, size_t samples)
{
	struct percentile_rank rank = percentile_rank(samples, 50);
	rank.index -= series->below;
	return percentile_select_rank(series->kept, series->kept_count, rank);
}

void call_totals_find_medians(struct call_totals *totals, const struct view *view)
{
	struct median_search search = { view, view_parts(view), totals->count * CLOCKS,
					totals->count > MANY_NAMES ? 0 : 5 };
	AUTO_FREE struct median_series *all = search.series =
		xcalloc(search.series_count + 1, sizeof(*all));
	for (size_t part = 0; part < search.parts; part++) {
		search.counts[part] =
			xcalloc((search.series_count + 1) * OCTAVES << search.fraction_bits,
				sizeof(uint32_t));
		search.next[part] = xcalloc(search.series_count + 1, sizeof(int64_t *));
	}
	parallel_for(search.parts, count_part, &search);
	for (size_t index = 0; index < search.series_count; index++) {
		const struct clock_total *total =
			&totals->calls[index / CLOCKS].clocks[index % CLOCKS];
		if (total->min_ns != total->max_ns)
			find_middle(&search, index, total->samples);
	}
	parallel_for(search.parts, collect_part, &search);
	for (size_t index = 0; index < search.series_count; index++) {
		struct clock_total *total = &totals->calls[index / CLOCKS].clocks[index % CLOCKS];
		total->median_ns = all[index].kept ? select_middle(&all[index], total->samples)
						   : total->min_ns;
		free(all[index].kept);
	}
	for (size_t part = 0; part < search.parts; part++) {
		free(search.counts[part]);
		free(search.next[part]);
	}
}
