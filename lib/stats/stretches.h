/* Cuts a series where its level changes by more than its scatter would explain. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define MAX_STRETCHES 9

struct level_stretch {
	size_t begin, end;
};

/* Covers all @count values, in no particular order, and returns how many stretches that took. */
size_t stretches_find(const int64_t *values, size_t count, struct level_stretch out[MAX_STRETCHES]);
