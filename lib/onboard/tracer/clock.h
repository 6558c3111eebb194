/*
 * CLOCK_MONOTONIC at the price of a cycle counter. Each thread reads the real clock once a
 * millisecond and extrapolates in between, at the rate that it measured last. So nothing is
 * calibrated at start-up, nothing is shared, and an error (NTP, suspend) lasts a millisecond.
 */
#pragma once

#include "onboard/tracer/host.h"

#include <time.h>

struct bpt_clock {
	uint64_t window_ticks; /* how far the anchor may be extrapolated; 0 if not at all */
	uint64_t anchor_ticks;
	int64_t anchor_ns;
	uint64_t rate; /* nanoseconds a tick, times 2^32 */
	bool system_only;
	int64_t floor_ns; /* the last window gave no later time */
};

static inline uint64_t bpt_clock_ticks(void)
{
	uint64_t ticks = 0;
#if defined(__x86_64__)
	ticks = __builtin_ia32_rdtsc();
#elif defined(__aarch64__)
	__asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks));
#endif
	return ticks;
}

static inline int64_t bpt_clock_system_ns(void)
{
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * BPT_NS_PER_S + now.tv_nsec;
}

const char *bpt_clock_name(void);
int64_t bpt_clock_anchor(struct bpt_clock *clock);

static inline int64_t bpt_clock_at(const struct bpt_clock *clock, uint64_t ticks_from_anchor)
{
	return clock->anchor_ns + (int64_t)(ticks_from_anchor * clock->rate >> 32);
}

/* False when it is time for bpt_clock_anchor(). */
static inline bool bpt_clock_extrapolate(const struct bpt_clock *clock, int64_t *now_ns)
{
	uint64_t ticks = bpt_clock_ticks() - clock->anchor_ticks;
	*now_ns = bpt_clock_at(clock, ticks);
	return __builtin_expect(ticks < clock->window_ticks, 1);
}

/* Does not go back. */
static inline int64_t bpt_clock_now(struct bpt_clock *clock)
{
	int64_t now_ns;
	if (clock->window_ticks)
		return bpt_clock_extrapolate(clock, &now_ns) ? now_ns : bpt_clock_anchor(clock);
	return clock->system_only ? bpt_clock_system_ns() : bpt_clock_anchor(clock);
}
