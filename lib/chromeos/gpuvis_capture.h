/*
 * Tracing the host OS for GpuVis: with our own ftrace collector, or on request with the capture
 * scripts that come with GpuVis, whose changes to the host nothing undoes.
 */
#pragma once

#include "remote/lease.h"

struct gpuvis_capture {
	struct lease *host;
	const struct gpuvis_config *config;
	const struct profiler_config *profiler; /* for our collector's settings */
	const char *prefix;			/* of the local files' names */

	char *script_dir;     /* NULL where our collector is used */
	struct strlist files; /* what was fetched */
};

void gpuvis_capture_deinit(struct gpuvis_capture *capture);

/* From the start on, the host's watchdog will stop the tracing if we do not. */
MUST_CHECK struct error *gpuvis_capture_start(struct gpuvis_capture *capture);
MUST_CHECK struct error *gpuvis_capture_take(struct gpuvis_capture *capture);
MUST_CHECK struct error *gpuvis_capture_fetch(struct gpuvis_capture *capture);
