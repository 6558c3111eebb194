/* Repeatable random choices for property tests. */
#pragma once

#include <stdint.h>

/* SplitMix64, reduced to a value below @limit. */
static inline uint64_t seeded_below(uint64_t *seed, uint64_t limit)
{
	uint64_t mixed = *seed += UINT64_C(0x9e3779b97f4a7c15);
	mixed = (mixed ^ mixed >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
	mixed = (mixed ^ mixed >> 27) * UINT64_C(0x94d049bb133111eb);
	return limit ? (mixed ^ mixed >> 31) % limit : 0;
}
