/* The kernel's times, in nanoseconds. */
#pragma once

#include <stdint.h>
#include <sys/time.h>
#include <time.h>

#define METER_NS_PER_S INT64_C(1000000000)

static inline int64_t now_ns(clockid_t clock)
{
	struct timespec now = { 0 };
	clock_gettime(clock, &now);
	return (int64_t)now.tv_sec * METER_NS_PER_S + now.tv_nsec;
}

static inline int64_t ns_of(struct timeval time)
{
	return (int64_t)time.tv_sec * METER_NS_PER_S + (int64_t)time.tv_usec * 1000;
}
