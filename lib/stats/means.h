/* Student's t test and interval, of confidence 1 - alpha. Each sample needs two values or more. */
#pragma once

#include "stats/shift.h"

double sample_variance(struct observations sample);

struct shift paired_t_shift(struct observations differences, double alpha);

/* Welch's, which does not take the variances to be equal. */
struct shift welch_shift(struct observations a, struct observations b, double alpha);
