/*
 * The suite's one percentile. With n samples sorted as x[0..n-1] and h = (n-1)p/100, it lies
 * linearly between x[floor h] and the next, rounded to the nearest integer with halves going up.
 * This is numpy's default, and makes the median of an even count the mean of the middle two.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Where a percentile lies: @millionths of the way from the sample at @index to the next. */
struct percentile_rank {
	size_t index;
	int64_t millionths;
};

/* All of these need at least one sample. @percent counts to four decimals. */
struct percentile_rank percentile_rank(size_t count, double percent);

/* Both take linear time, and reorder @samples as select_nth() does for the rank's index. */
int64_t percentile_select(int64_t *samples, size_t count, double percent);
int64_t percentile_select_rank(int64_t *samples, size_t count, struct percentile_rank rank);

/* Reorders @samples so that none before @index is greater than the one there, and none after it
 * is less. Returns that one. */
int64_t select_nth(int64_t *samples, size_t count, size_t index);
