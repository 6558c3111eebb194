#include "stats/robust.h"

#include "base/mem.h"

#include <math.h>

#define NORMAL_QUARTILE 0.6744897501960817

static int rising(const void *a, const void *b)
{
	double left = *(const double *)a, right = *(const double *)b;
	return (left > right) - (left < right);
}

double median_sorting(double *values, size_t count)
{
	if (!count)
		return NAN;
	qsort(values, count, sizeof(*values), rising);
	return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

double median_of(struct observations sample)
{
	AUTO_FREE double *copy = xcalloc(sample.count + 1, sizeof(*copy));
	for (size_t i = 0; i < sample.count; i++)
		copy[i] = sample.values[i];
	return median_sorting(copy, sample.count);
}

double robust_deviation(struct observations sample)
{
	double middle = median_of(sample);
	AUTO_FREE double *distances = xcalloc(sample.count + 1, sizeof(*distances));
	for (size_t i = 0; i < sample.count; i++)
		distances[i] = fabs(sample.values[i] - middle);
	return median_sorting(distances, sample.count) / NORMAL_QUARTILE;
}
