#include "stats/means.h"

#include "stats/distributions.h"

#include <math.h>

/* Summed from the first value, so that equal values have exactly that mean, and no variance. */
static double sample_mean(struct observations sample)
{
	double sum = 0;
	for (size_t i = 0; i < sample.count; i++)
		sum += sample.values[i] - sample.values[0];
	return sample.values[0] + sum / (double)sample.count;
}

double sample_variance(struct observations sample)
{
	double mean = sample_mean(sample), squares = 0;
	for (size_t i = 0; i < sample.count; i++)
		squares += (sample.values[i] - mean) * (sample.values[i] - mean);
	return squares / (double)(sample.count - 1);
}

static struct shift t_shift(double estimate, double variance, double freedom, double alpha)
{
	if (variance == 0)
		return (struct shift){ estimate, estimate, estimate, .p = estimate == 0 };
	double error = sqrt(variance), reach = error * student_quantile(alpha / 2, freedom);
	return (struct shift){ estimate, estimate - reach, estimate + reach,
			       2 * student_tail(fabs(estimate) / error, freedom) };
}

struct shift paired_t_shift(struct observations differences, double alpha)
{
	double count = (double)differences.count;
	return t_shift(sample_mean(differences), sample_variance(differences) / count, count - 1,
		       alpha);
}

struct shift welch_shift(struct observations a, struct observations b, double alpha)
{
	double of_a = sample_variance(a) / (double)a.count;
	double of_b = sample_variance(b) / (double)b.count;
	double freedom =
		(of_a + of_b) * (of_a + of_b) /
		(of_a * of_a / (double)(a.count - 1) + of_b * of_b / (double)(b.count - 1));
	return t_shift(sample_mean(b) - sample_mean(a), of_a + of_b, freedom, alpha);
}

struct shift newcomer_shift(struct observations earlier, double value, double least_variance,
			    double alpha)
{
	double count = (double)earlier.count;
	double variance = fmax(sample_variance(earlier), least_variance);
	return t_shift(value - sample_mean(earlier), variance * (1 + 1 / count), count - 1, alpha);
}
