/* The tracer's side of a window that is taken from outside; layout.h has the protocol. */
#pragma once

#include "onboard/tracer/sink.h"

struct bpt_window {
	struct bpt_file request, data;
	off_t heard_bytes; /* of the request, and since when it has been that long */
	int64_t heard_ns;
	bool is_abandoned;
};

/* Where the kernel has no files in memory, no window is ever wanted. */
void bpt_window_init(struct bpt_window *window, const char *producer, uint64_t serial);
void bpt_window_deinit(struct bpt_window *window);

bool bpt_window_is_wanted(struct bpt_window *window, bool is_open, int64_t now_ns);

/* Before the first byte, and after the last. @sink is not to be closed. */
void bpt_window_prepare(struct bpt_window *window, struct bpt_sink *sink);
void bpt_window_finish(struct bpt_window *window);
