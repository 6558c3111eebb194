/* All that is particular to a GPU's driver, beyond the fields of its events. */
#pragma once

#include "model/gpu_event.h"

#include <stdbool.h>

struct gpu_driver {
	/* Its own events and the DRM scheduler's tell of the same jobs. */
	bool shares_jobs;
	/* A job may be taken off its ring for a later one. */
	bool preempts;
	/* What to do where jobs are seen to finish but never to start. */
	const char *start_advice;
};

extern const struct gpu_driver gpu_drivers[GPU_SOURCES];

/* Whether a fence's @timeline is one of several slots that work at once under one ring's name. */
bool gpu_timeline_is_slot(const char *timeline);

/* The engine whose time the firmware shares among queues such as the scheduler's @ring, or NULL. */
const char *gpu_engine_of_queue(const char *ring);
