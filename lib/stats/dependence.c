#include "stats/dependence.h"

#include "base/mem.h"
#include "stats/distributions.h"

#include <math.h>

#define ASSUMED_CORRELATION 0.9
#define MOST_CORRELATION 0.999
#define LEAST_VALUES 4
#define LEAST_FREEDOM 2.5 /* about that of the scatter of a random walk, however long */

/* From the middle rank. Ties share theirs. */
static double centred_rank(struct observations series, size_t index)
{
	double rank = 0;
	for (size_t i = 0; i < series.count; i++) {
		double above = series.values[index] - series.values[i];
		if (fabs(above) >= SHIFT_ROUNDING)
			rank += copysign(0.5, above);
	}
	return rank;
}

/* One minus half of von Neumann's ratio. NaN if the values are too few, or all equal. */
static double neighbour_correlation(struct observations series)
{
	double steps = 0, squares = 0, previous = 0;
	for (size_t i = 0; i < series.count; i++) {
		double rank = centred_rank(series, i);
		steps += i ? (rank - previous) * (rank - previous) : 0;
		squares += rank * rank;
		previous = rank;
	}
	return series.count >= LEAST_VALUES && squares > 0 ? 1 - steps / squares / 2 : NAN;
}

/* Of that correlation, over all orders of @n ranks. */
static double deviation_by_chance(double n)
{
	return sqrt((n - 2) * (5 * n * n - 2 * n - 9) / (5 * n * (n + 1) * (n - 1) * (n - 1)));
}

/* Within two standard errors of what was @seen, which falls short by about (1 + 3r) / n. */
static double plausible_correlation(double seen, double n)
{
	double reach = 2 * sqrt((1 - seen * seen) / n);
	double low = seen - reach, high = seen + reach + (1 + 3 * seen) / n;
	return fmin(fmax(fmin(ASSUMED_CORRELATION, high), fmax(low, 0)), MOST_CORRELATION);
}

/*
 * The mean of such a series has @inflation times the variance that independent values would give
 * it, and the scatter within the series shows only (n - inflation) / (n - 1) of the values' own.
 * That scatter rests on fewer degrees of freedom, too.
 */
static double widening_for(double correlation, size_t count, double alpha)
{
	double n = (double)count, inflation = 1;
	for (size_t lag = 1; lag < count; lag++)
		inflation += 2 * (1 - (double)lag / n) * pow(correlation, (double)lag);
	double squared = correlation * correlation;
	double freedom = fmin(LEAST_FREEDOM + n * (1 - squared) / (1 + squared), n - 1);
	return sqrt(inflation * (n - 1) / (n - inflation)) * student_quantile(alpha / 2, freedom) /
	       student_quantile(alpha / 2, n - 1);
}

double dependence_p(const struct observations *series, size_t count)
{
	double z_sum = 0, tested = 0;
	for (size_t i = 0; i < count; i++) {
		double seen = neighbour_correlation(series[i]);
		if (isnan(seen))
			continue;
		z_sum += seen / deviation_by_chance((double)series[i].count);
		tested++;
	}
	return tested > 0 ? normal_tail(z_sum / sqrt(tested)) : 1;
}

double dependence_widening(struct observations series, double alpha)
{
	double seen = neighbour_correlation(series);
	return isnan(seen) ? 1
			   : widening_for(plausible_correlation(seen, (double)series.count),
					  series.count, alpha);
}

double dependence_widening_unseen(size_t count, double alpha)
{
	return widening_for(ASSUMED_CORRELATION, count, alpha);
}
