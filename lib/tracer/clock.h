/*
 * CLOCK_MONOTONIC at the price of a cycle counter. Each thread reads the real clock once a
 * millisecond and extrapolates in between, at the rate that it measured last. So nothing is
 * calibrated at start-up, nothing is shared, and an error (NTP, suspend) lasts a millisecond.
 */
#pragma once

#include <stdint.h>

struct bpt_clock {
	uint64_t window_ticks; /* how far the anchor may be extrapolated; 0 if not at all */
	uint64_t anchor_ticks;
	int64_t anchor_ns;
	uint64_t rate; /* nanoseconds a tick, times 2^32 */
	int64_t last_ns;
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

int64_t bpt_clock_system_ns(void);
const char *bpt_clock_name(void);
int64_t bpt_clock_anchor(struct bpt_clock *clock);

/* Never goes back. Returns 0 when it is time for bpt_clock_anchor(). */
static inline int64_t bpt_clock_extrapolate(struct bpt_clock *clock)
{
	if (!clock->window_ticks)
		return 0;
	uint64_t ticks = bpt_clock_ticks() - clock->anchor_ticks;
	int64_t now_ns = clock->anchor_ns + (int64_t)(ticks * clock->rate >> 32);
	if (__builtin_expect(ticks >= clock->window_ticks || now_ns < clock->last_ns, 0))
		return 0;
	return clock->last_ns = now_ns;
}
