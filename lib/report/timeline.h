/* The blocks of a timeline, made fewer where there are more than can be seen or kept. */
#pragma once

#include "report/plot.h"

/*
 * The blocks of @series in rows below @rows. Those of a row that are shorter than @pitch and closer
 * than that to one another become one. Returns how many are left, and stores them in @kept unless
 * that is NULL.
 */
size_t blocks_thin(const struct plot_series *series, size_t rows, double pitch,
		   struct plot_block *kept);

/* The finest pitch at which all series together have at most @limit blocks, if any does. */
double blocks_pitch(const struct plot *plot, double extent, size_t limit);
