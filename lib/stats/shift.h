/* How far one sample lies from another, and how sure that is. */
#pragma once

#include <stddef.h>

/* Values nearer than this are equal, which suits logarithms. */
#define SHIFT_ROUNDING 1e-12

struct observations {
	const double *values;
	size_t count;
};

/* B minus A. The interval includes its ends, which are infinite where the samples are too few. */
struct shift {
	double estimate, low, high;
	double p; /* two-sided, against no shift */
};
