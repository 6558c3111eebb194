#include "onboard/tracer/clock.h"

#include "onboard/tracer/settings.h"

#include <pthread.h>
#include <string.h>

#if defined(__x86_64__)
#define COUNTER "tsc"
#define CLOCKSOURCE "tsc"
#elif defined(__aarch64__)
#define COUNTER "cntvct"
#define CLOCKSOURCE "arch_sys_counter"
#endif

#define WINDOW_NS BPT_NS_PER_MS
/* Two rates in a row must agree to one part in this, which keeps a window's error under 0.5 us. */
#define RATE_AGREEMENT 2048
/* A reading of the real clock that took longer was interrupted, and anchors nothing. */
#define SLOW_READING_NS 1000

static pthread_once_t chosen = PTHREAD_ONCE_INIT;
static const char *counter;

/* The kernel tests the counter across cores and sleep states, and leaves it if it fails. */
static void choose(void)
{
#ifdef COUNTER
	char source[32];
	bpt_read_line("/sys/devices/system/clocksource/clocksource0/current_clocksource", source,
		      sizeof(source));
	enum bpt_clock_choice choice = bpt_settings_clock();
	if (choice == BPT_CLOCK_COUNTER ||
	    (choice == BPT_CLOCK_AUTO && strcmp(source, CLOCKSOURCE) == 0))
		counter = COUNTER;
#endif
}

const char *bpt_clock_name(void)
{
	pthread_once(&chosen, choose);
	return counter ? counter : "clock_gettime";
}

static int64_t move_anchor(struct bpt_clock *clock)
{
	uint64_t before = bpt_clock_ticks();
	int64_t now_ns = bpt_clock_system_ns();
	uint64_t reading = bpt_clock_ticks() - before, ticks = before + reading / 2;

	uint64_t span_ns = now_ns - clock->anchor_ns, span_ticks = ticks - clock->anchor_ticks;
	uint64_t rate = span_ticks && span_ns < BPT_NS_PER_S ? (span_ns << 32) / span_ticks : 0;
	uint64_t change = rate > clock->rate ? rate - clock->rate : clock->rate - rate;
	if (change < rate / RATE_AGREEMENT && reading <= ((uint64_t)SLOW_READING_NS << 32) / rate)
		clock->window_ticks = ((uint64_t)WINDOW_NS << 32) / rate;
	clock->rate = rate;
	clock->anchor_ticks = ticks;
	clock->anchor_ns = now_ns;
	return now_ns;
}

int64_t bpt_clock_anchor(struct bpt_clock *clock)
{
	if (clock->window_ticks) {
		/* As far as it can have been extrapolated. In suspend the counter may jump back. */
		uint64_t ticks = bpt_clock_ticks() - clock->anchor_ticks;
		if ((int64_t)ticks >= 0)
			clock->floor_ns = bpt_clock_at(
				clock, ticks < clock->window_ticks ? ticks : clock->window_ticks);
		clock->window_ticks = 0;
	}
	int64_t now_ns = bpt_clock_system_ns();
	if (now_ns - clock->anchor_ns < WINDOW_NS)
		return now_ns > clock->floor_ns ? now_ns : clock->floor_ns;
	pthread_once(&chosen, choose);
	clock->system_only = !counter;
	return counter ? move_anchor(clock) : now_ns;
}
