/*
 * -pid: a window on a process that already runs with our plugin or tracer. Without that flag these
 * do nothing. onboard/tracer/layout.h has the protocol.
 */
#pragma once

#include "run/run.h"

/* Its files will be named as a tracer names those for @output. The error says what it lacks. */
MUST_CHECK struct error *process_window_open(struct run *run, const char *output);
MUST_CHECK struct error *process_window_close(struct run *run);

/* Where the plugin's live file lies meanwhile, on the board. The caller frees it. */
char *process_window_live_path(const struct run *run);

/* For a collector that needs no tracer: the id of the one process with this id or name. */
MUST_CHECK struct error *process_find(struct lease *lease, const char *process, int64_t *pid);
