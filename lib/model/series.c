#include "model/series.h"

#include "base/search.h"
#include "stats/percentile.h"

void series_deinit(struct series *series)
{
	if (series->capacity)
		free(series->readings);
	free(series->totals);
	*series = (struct series){ 0 };
}

struct error *series_grow(struct series *series)
{
	size_t capacity = MAX(2 * series->capacity, 16);
	struct reading *readings = reallocarray(series->readings, capacity, sizeof(*readings));
	if (!readings)
		return error_new("out of memory: no room for %zu records", capacity);
	series->readings = readings;
	series->capacity = capacity;
	return NULL;
}

void series_add_total(struct series *series, struct running_total total)
{
	size_t at = series->total_count;
	ARRAY_PUSH(series->totals, series->total_count)->at_ns = 0;
	for (; at && series->totals[at - 1].at_ns > total.at_ns; at--)
		series->totals[at] = series->totals[at - 1];
	series->totals[at] = total;
}

static int by_time(const void *a, const void *b)
{
	const struct reading *left = a, *right = b;
	return (left->at_ns > right->at_ns) - (left->at_ns < right->at_ns);
}

void series_sort(struct series *series)
{
	for (size_t i = 1; i < series->count; i++) {
		if (series->readings[i].at_ns < series->readings[i - 1].at_ns) {
			qsort(series->readings, series->count, sizeof(*series->readings), by_time);
			return;
		}
	}
}

static size_t count_up_to(const struct series *series, int64_t at_ns)
{
	return SEARCH_FIRST(i, 0, series->count, series->readings[i].at_ns <= at_ns);
}

struct series series_within(const struct series *series, struct window window)
{
	size_t begin = count_up_to(series, window.first_ns - 1);
	size_t end = count_up_to(series, window.last_ns);
	return begin < end ? (struct series){ series->readings + begin, end - begin }
			   : (struct series){ 0 };
}

size_t series_nearest(const struct series *series, int64_t at_ns)
{
	size_t after = count_up_to(series, at_ns);
	if (!after || after == series->count)
		return after ? after - 1 : 0;
	return after -
	       (at_ns - series->readings[after - 1].at_ns <= series->readings[after].at_ns - at_ns);
}

/* The last total by @at_ns, and the readings that follow it. */
static struct running_total total_at(const struct series *series, int64_t at_ns)
{
	struct running_total total = { -1 };
	for (size_t i = 0; i < series->total_count && series->totals[i].at_ns <= at_ns; i++)
		total = series->totals[i];
	struct series rest = series_within(series, (struct window){ total.at_ns + 1, at_ns });
	for (size_t i = 0; i < rest.count; i++)
		total.sum = sum_add(total.sum, rest.readings[i].value);
	total.count += (int64_t)rest.count;
	return total;
}

static void correct_by_totals(const struct series *series, struct window window,
			      struct figures *figures)
{
	struct running_total before = total_at(series, window.first_ns - 1);
	struct running_total after = total_at(series, window.last_ns);
	figures->count = MAX(after.count - before.count, figures->count);
	figures->sum = after.sum - before.sum;
	if (after.max > before.max)
		figures->max = MAX(figures->max, after.max);
	bool timed = figures->samples;
	for (size_t i = 0; i < series->total_count; i++) {
		const struct running_total *total = &series->totals[i];
		if (!window_has(window, total->at_ns) || total->count == (i ? total[-1].count : 0))
			continue;
		figures->first_ns = timed ? MIN(figures->first_ns, total->at_ns) : total->at_ns;
		figures->last_ns = timed ? MAX(figures->last_ns, total->at_ns) : total->at_ns;
		timed = true;
	}
}

struct figures series_sums(const struct series *series, struct window window)
{
	struct series part = series_within(series, window);
	struct figures figures = { .count = (int64_t)part.count, .samples = part.count };
	if (part.count) {
		figures.first_ns = part.readings[0].at_ns;
		figures.last_ns = part.readings[part.count - 1].at_ns;
		figures.min = figures.max = part.readings[0].value;
	}
	for (size_t i = 0; i < part.count; i++) {
		int64_t value = part.readings[i].value;
		figures.sum = sum_add(figures.sum, value);
		figures.min = MIN(figures.min, value);
		figures.max = MAX(figures.max, value);
	}
	if (series->partial)
		correct_by_totals(series, window, &figures);
	return figures;
}

struct figures series_figures(const struct series *series, struct window window)
{
	struct figures figures = series_sums(series, window);
	struct series part = series_within(series, window);
	if (!part.count)
		return figures;
	AUTO_FREE int64_t *values = xreallocarray(NULL, part.count, sizeof(*values));
	for (size_t i = 0; i < part.count; i++)
		values[i] = part.readings[i].value;
	figures.p50 = percentile_select(values, part.count, 50);
	figures.p95 = percentile_select(values, part.count, 95);
	figures.p99 = percentile_select(values, part.count, 99);
	return figures;
}
