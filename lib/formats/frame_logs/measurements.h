/*
 * gfxreconstruct's measurement file, as we write it for a replay. What it cannot say stands beside
 * its "frame_range", under "boardprof". docs/results.md gives the keys.
 */
#pragma once

#include "base/strlist.h"
#include "model/frame_log.h"

#define MEASUREMENTS_VERSION 1

struct measurements {
	uint64_t frames;
	double fps;
	const struct frame *timed; /* in another pass */
	size_t timed_count;
	const char *trace_sha256, *renderer, *said;
	const struct strlist *commands, *env;
};

/* The caller frees it. */
char *measurements_format(const struct measurements *measurements);
