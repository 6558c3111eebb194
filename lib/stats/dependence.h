/*
 * Tests and intervals take values to be independent. A board's are often not: it warms up, or stays
 * in one mode for minutes, so that each run resembles the one before. Many such runs say no more
 * than a few independent ones, and an interval that does not allow for it is far too narrow.
 *
 * Dependence is noticed by von Neumann's ratio on the ranks (Bartels' test), which a spike cannot
 * hide it from. A short series cannot tell how strong it is, so it is taken as autoregressive with
 * a correlation of 0.9 between neighbours, or the nearest that the series leaves plausible.
 */
#pragma once

#include "stats/shift.h"

/* The chance that independent values look as dependent as @count @series, each in the order of
 * time, do together. */
double dependence_p(const struct observations *series, size_t count);

/* By how much to widen an interval of confidence 1 - @alpha, once @series is known to be dependent.
 */
double dependence_widening(struct observations series, double alpha);

/* The same for a strong dependence, whatever the @count values show. */
double dependence_widening_unseen(size_t count, double alpha);
