/*
 * The two rank tests, each with the Hodges-Lehmann estimate and the interval that belong to it.
 * The interval is the set of shifts that the test does not reject, so the two always agree.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Whether any outcome of so many samples has a two-sided p-value of at most @alpha. */
bool signed_rank_can_reject(size_t count, double alpha);
bool rank_sum_can_reject(size_t count_a, size_t count_b, double alpha);
