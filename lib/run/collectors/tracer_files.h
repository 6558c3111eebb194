/*
 * The files that the tracer library writes on a board during a run: one for each process and
 * tracer, and more if they rotate. A process has one BOARDPROF_OUTPUT, so collectors share these
 * files; each calls all three steps, and a step that another has taken is not repeated.
 */
#pragma once

#include "run/run.h"

/* In start(): makes an empty directory for them, and adds to the run's env. */
MUST_CHECK struct error *tracer_files_prepare(struct run *run);

/* In stop(): has all of them fetched. */
MUST_CHECK struct error *tracer_files_expect(struct run *run);

/*
 * In digest(): reads those from @producer, flags their losses, and counts their events. A file
 * that cannot be read is flagged, and no longer counts as a capture.
 */
MUST_CHECK struct error *tracer_files_digest(struct run *run, const char *producer,
					     size_t *file_count, uint64_t *event_count);
