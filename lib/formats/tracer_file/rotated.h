/* Rotated sets of the tracer's files, by their headers: a file's name does not tell its age. */
#pragma once

#include "base/error.h"
#include "base/strlist.h"

/* A text that just the files of one set share, or NULL if @path cannot be read. */
char *rotated_set_of(const char *path);

/* Puts the files of one set in the order in which they were written. */
MUST_CHECK struct error *rotated_sort(struct strlist *paths);
