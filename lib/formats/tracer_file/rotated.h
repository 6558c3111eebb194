/* Which of the tracer's files belong together. A file's name does not tell its age: its header
 * does. */
#pragma once

#include "base/error.h"
#include "base/strlist.h"
#include "io/input.h"

/* @path less the ".pPID" that another process adds, and the ".rN" of a rotation. */
char *tracer_run_of(const char *path);
/* The same, as a format's recording(). */
char *tracer_recording(struct input *input);

/* A text that just the files of one set share, or NULL if @path cannot be read. */
char *rotated_set_of(const char *path);

/* Puts the files of one set in the order in which they were written. */
MUST_CHECK struct error *rotated_sort(struct strlist *paths);
