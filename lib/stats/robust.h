/* The middle and the scatter of real numbers, unmoved by a few wild ones. */
#pragma once

#include "stats/shift.h"

/* Both are NaN for no values. The first leaves @values sorted. */
double median_sorting(double *values, size_t count);
double median_of(struct observations sample);

/* The median distance from the median, scaled to a normal sample's standard deviation. */
double robust_deviation(struct observations sample);
