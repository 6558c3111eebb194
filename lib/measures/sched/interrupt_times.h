/* How much of the CPUs' time each interrupt took. */
#pragma once

#include "model/sched.h"
#include "model/window.h"

struct interrupt_time {
	uint32_t task;
	int64_t count, ns;  /* without the time of those that interrupted it */
	int64_t longest_ns; /* without a break */
	int64_t longest_start_ns;
};

/* Those that ran within @window, the most time first. The caller frees them. */
struct interrupt_time *interrupt_times(const struct sched_trace *trace, struct window window,
				       size_t *count);
