#include "measures/stacks/run_series.h"

#include "stats/distributions.h"
#include "stats/means.h"

#include <math.h>

#define POWER 0.8

struct run_series run_series_of(const struct matching *matching)
{
	return (struct run_series){ matching, xcalloc(matching->run_count, sizeof(double)) };
}

void run_series_deinit(struct run_series *series)
{
	free(series->values);
}

void run_series_add_row(struct run_series *series, const struct function_row *row, int sign)
{
	const struct matching *matching = series->matching;
	for (size_t i = 0; i < row->weight_count; i++) {
		size_t run = row->weights[i].run;
		double weight = sign * row->weights[i].weight;
		double runs = (double)matching->sides[matching_side_of(matching, run)]->count;
		series->values[run] += weight;
		series->counting += weight * matching_run(matching, run)->period *
				    matching->scales[run] / (runs * runs);
	}
	series->counting = fmax(series->counting, 0);
}

void run_series_add(struct run_series *series, const struct run_series *other, double factor)
{
	for (size_t run = 0; run < series->matching->run_count; run++)
		series->values[run] += factor * other->values[run];
	series->counting += factor * factor * other->counting;
}

static struct observations side_of(const struct run_series *series, int side)
{
	const struct sampled_runs *const *sides = series->matching->sides;
	return (struct observations){ series->values + (side ? sides[0]->count : 0),
				      sides[side]->count };
}

double run_series_mean(const struct run_series *series, int side)
{
	struct observations sample = side_of(series, side);
	double sum = 0;
	for (size_t i = 0; i < sample.count; i++)
		sum += sample.values[i];
	return sum / (double)sample.count;
}

static struct shift counting_shift(const struct run_series *series)
{
	double delta = run_series_mean(series, 1) - run_series_mean(series, 0);
	double error = sqrt(series->counting), reach = error * normal_quantile(FUNCTION_ALPHA / 2);
	return (struct shift){ delta, delta - reach, delta + reach,
			       error > 0 ? 2 * normal_tail(fabs(delta) / error) : delta == 0 };
}

struct shift run_series_shift(const struct run_series *series)
{
	struct shift counted = counting_shift(series);
	if (!matching_has_repeats(series->matching))
		return counted;
	struct shift welch = welch_shift(side_of(series, 0), side_of(series, 1), FUNCTION_ALPHA);
	bool has_no_scatter = welch.high - welch.low <= 1e-6 * (counted.high - counted.low);
	bool is_too_sure = welch.p <= FUNCTION_ALPHA && counted.p > FUNCTION_ALPHA;
	return has_no_scatter || is_too_sure ? counted : welch;
}

double run_series_runs_to_settle(const struct run_series *series, double alpha)
{
	struct observations a = side_of(series, 0), b = side_of(series, 1);
	double runs = (double)MIN(a.count, b.count), delta = counting_shift(series).estimate;
	double variance = series->counting;
	if (matching_has_repeats(series->matching))
		variance = fmax(variance, sample_variance(a) / (double)a.count +
						  sample_variance(b) / (double)b.count);
	if (delta == 0)
		return INFINITY;
	double critical = normal_quantile(alpha / 2),
	       needed = critical + normal_quantile(1 - POWER);
	/* The last term is Guenther's, for an estimated variance. */
	return fmax(runs + 1, ceil(runs * variance * needed * needed / (delta * delta) +
				   critical * critical / 4));
}
