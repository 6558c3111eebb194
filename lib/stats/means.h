/* Student's t test and interval, of confidence 1 - alpha. Each sample needs two values or more. */
#pragma once

#include "stats/shift.h"

double sample_variance(struct observations sample);

struct shift paired_t_shift(struct observations differences, double alpha);

/* Welch's, which does not take the variances to be equal. */
struct shift welch_shift(struct observations a, struct observations b, double alpha);

/* Of one more @value, from the mean of the @earlier ones. It is taken to have their variance, or
 * @least_variance if that is more. */
struct shift newcomer_shift(struct observations earlier, double value, double least_variance,
			    double alpha);
