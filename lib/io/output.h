/*
 * A file that appears whole or not at all. It is written without a name, or under a hidden one
 * where the file system needs that, and gets its own at the commit. Destroying an output that was
 * not committed leaves no trace, and what had that name before is untouched.
 */
#pragma once

#include "base/error.h"

#include <stdbool.h>
#include <stdio.h>

struct output;

/* NULL or "-" is stdout. That, a device or a pipe is written directly. A symlink is followed. */
MUST_CHECK struct error *output_open(const char *path, struct output **out);
/* An output in @dir whose name is settled later, by output_commit_new() or output_commit_as(). */
MUST_CHECK struct error *output_open_draft(const char *dir, struct output **out);
/* A draft in the directory for temporary files. */
MUST_CHECK struct error *output_open_scratch(struct output **out);
void output_destroy(struct output *output);
DEFINE_AUTO(output)

/* Writes need no checks: the commit reports any that failed. */
FILE *output_stream(const struct output *output);

/* A write that reports failure at once, for long output. */
MUST_CHECK struct error *output_write(struct output *output, const void *bytes, size_t length);

/* Opens what has been flushed so far, before the commit: a scratch file is an output that never
 * gets one. Valid in this process only. */
const char *output_draft_path(const struct output *output);

/* Reports any write that failed so far. output_sync() also waits until all is on the disk. */
MUST_CHECK struct error *output_flush(struct output *output);
MUST_CHECK struct error *output_sync(struct output *output);

MUST_CHECK struct error *output_commit(struct output *output);

MUST_CHECK struct error *output_commit_as(struct output *output, const char *path);

/* Commits under @path, in the same directory, unless that exists: then *@taken is set instead. */
MUST_CHECK struct error *output_commit_new(struct output *output, const char *path, bool *taken);

/* Opens, writes and commits. */
MUST_CHECK struct error *output_save(const char *path, const void *bytes, size_t length);
