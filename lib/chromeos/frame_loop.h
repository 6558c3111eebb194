/* GpuVis.frameLoop: replaying a stretch of frames again and again, so that it can be captured. */
#pragma once

#include "base/error.h"

#include <stdint.h>

struct frame_loop {
	int64_t first, last, repeats;
};

/* "A-B,N", with A < B and N > 0. */
MUST_CHECK struct error *frame_loop_parse(const char *text, struct frame_loop *loop);

/* The replay command without any --loop option of its own, and with those of @loop unless that is
 * NULL. The caller frees it. */
char *frame_loop_apply(const char *template, const struct frame_loop *loop);

/* A line that succeeds if the command's replayer has those options. The caller frees it. */
char *frame_loop_probe(const char *template);
