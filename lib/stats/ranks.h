/*
 * The two rank tests, each with the Hodges-Lehmann estimate and the interval of confidence
 * 1 - alpha that belong to it.
 *
 * Both tests count how many of a list of values lie on one side of zero: the means of all pairs of
 * differences, or the differences between all of B and all of A. The estimate is that list's median
 * and the interval a range of it. A zero in the list, which is what ties and zero differences come
 * to, is counted against a shift. So the level holds with ties too, and p <= alpha exactly when the
 * interval excludes zero. Values within SHIFT_ROUNDING of zero are zeros.
 *
 * The distributions are exact for lists of up to RANKS_EXACT_UP_TO values (70 pairs, or 50 against
 * 50), and normal with a continuity correction beyond. Samples may not be empty.
 */
#pragma once

#include "stats/shift.h"

#include <stdbool.h>

#define RANKS_EXACT_UP_TO 2500

/* Wilcoxon's. */
struct shift signed_rank_shift(struct observations differences, double alpha);

/* Mann and Whitney's. */
struct shift rank_sum_shift(struct observations a, struct observations b, double alpha);

/* Whether any outcome of so many samples has a p-value of at most @alpha. */
bool signed_rank_can_reject(size_t count, double alpha);
bool rank_sum_can_reject(size_t count_a, size_t count_b, double alpha);
