#include "stats/distributions.h"

#include <math.h>

#define MAX_TERMS 2000
#define PRECISION 1e-14
#define TINY 1e-300

double normal_tail(double z)
{
	return erfc(z / M_SQRT2) / 2;
}

static double off_zero(double value)
{
	return fabs(value) < TINY ? TINY : value;
}

/* I_x(a, b), where @rest is 1 - x: the continued fraction of DLMF 8.17.22, by Lentz's method. */
static double beta_fraction(double x, double rest, double a, double b)
{
	double fraction = 1, upper = 1, lower = 0;
	for (int i = 1; i < MAX_TERMS; i++) {
		double m = floor(i / 2.0);
		double term = (i % 2 ? -(a + m) * (a + b + m) : m * (b - m)) * x /
			      ((a + i - 1) * (a + i));
		lower = 1 / off_zero(1 + term * lower);
		upper = off_zero(1 + term / upper);
		fraction *= upper * lower;
		if (fabs(upper * lower - 1) < PRECISION)
			break;
	}
	return exp(a * log(x) + b * log(rest) + lgamma(a + b) - lgamma(a) - lgamma(b)) /
	       (a * fraction);
}

double student_tail(double t, double freedom)
{
	if (isinf(freedom) || isinf(t))
		return normal_tail(t);
	double a = freedom / 2, b = 0.5;
	double x = freedom / (freedom + t * t), rest = t * t / (freedom + t * t);
	/* The fraction converges quickly only on one side of this point. */
	double both_tails = x < (a + 1) / (a + b + 2) ? beta_fraction(x, rest, a, b)
						      : 1 - beta_fraction(rest, x, b, a);
	return t > 0 ? both_tails / 2 : 1 - both_tails / 2;
}

double student_quantile(double chance, double freedom)
{
	double low = 0, high = 1;
	while (student_tail(high, freedom) > chance)
		high *= 2;
	while (high - low > PRECISION * (1 + high)) {
		double middle = (low + high) / 2;
		if (student_tail(middle, freedom) > chance)
			low = middle;
		else
			high = middle;
	}
	return high;
}

double normal_quantile(double chance)
{
	return student_quantile(chance, INFINITY);
}
