/* Kernel tracing on a leased board, which needs no trace-cmd. ftrace_collector wraps a run in it.
 */
#pragma once

#include "io/output.h"
#include "remote/lease.h"

/* What ftrace_stop() leaves in the work directory. */
#define FTRACE_META_FILE "ftrace.meta"
#define FTRACE_PAGES_FILE "ftrace.pages"

/* @settings gives the buffer size and the user's events. */
MUST_CHECK struct error *ftrace_start(struct lease *lease, const struct profiler_config *settings);
MUST_CHECK struct error *ftrace_stop(struct lease *lease);

/* Makes a trace.dat of local copies of the two files. If events were lost, @flags is told. */
MUST_CHECK struct error *ftrace_assemble(const char *meta_path, const char *pages_path,
					 struct output *output, struct strlist *flags);
