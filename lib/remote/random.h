/* For ids, and for pauses that keep several clients from colliding again. */
#pragma once

#include "base/clock.h"

#include <sys/random.h>

static inline uint64_t random_bits(void)
{
	uint64_t bits;
	return getrandom(&bits, sizeof(bits), 0) == sizeof(bits) ? bits : (uint64_t)clock_now_ns();
}
