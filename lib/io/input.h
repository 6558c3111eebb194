/*
 * An opened capture of any format: a file, a pipe or stdin. Its content decides how it is decoded:
 * gzip, zstd, xz, bzip2, zip and atrace -z are unpacked and checked, UTF-16 becomes UTF-8, a byte
 * order mark is dropped, and so readers see plain bytes. Look at input_head() to recognise the
 * format, then read from the start in one of three ways: input_read(), a line_reader
 * (input_lines.h), or a chunk_reader (input_chunks.h), which parses on all cores.
 *
 * Every error already names the input, and reading fails with ERROR_INTERRUPTED after Ctrl-C.
 */
#pragma once

#include "base/error.h"
#include "base/progress.h"

#include <stdbool.h>
#include <stdint.h>

#define INPUT_HEAD_BYTES (64 << 10)

struct input;

/* "-" is stdin. */
MUST_CHECK struct error *input_open(const char *path, struct input **out);
/* Errors say @name, unless it is NULL: for a draft, whose path means nothing to the user. */
MUST_CHECK struct error *input_open_as(const char *path, const char *name, struct input **out);
/* The same for bytes that are not text: one compression is undone, no more. */
MUST_CHECK struct error *input_open_binary(const char *path, const char *name, struct input **out);
/* For text that lies inside another input. @fill yields at least one byte, or none at the end. It
 * may be called on any thread, but on one at a time. */
typedef struct error *input_source(void *context, char *buffer, size_t size, size_t *length);
MUST_CHECK struct error *input_open_source(const char *name, input_source *fill, void *context,
					   struct input **out);
void input_destroy(struct input *input);
DEFINE_AUTO(input)

/* For messages: the path, or "stdin". */
const char *input_name(const struct input *input);

/* The first INPUT_HEAD_BYTES decoded bytes, or all there are, then a NUL. Consumes nothing. */
const char *input_head(const struct input *input, size_t *length);

/* Begins a phase of @progress that follows the reading. It ends with the input, or when NULL is
 * given here, so @progress must last until then. */
void input_show_progress(struct input *input, struct progress *progress);

/* Fills @buffer; *@length is less than @size only at the end. */
MUST_CHECK struct error *input_read(struct input *input, void *buffer, size_t size, size_t *length);

/* Whether this is a regular file that needs no unpacking or conversion; if so, gives its size. */
bool input_is_plain(const struct input *input, uint64_t *size);

bool input_is_compressed(const struct input *input);

/* For a plain input, from any thread: reads exactly @size bytes, which must lie within it. */
MUST_CHECK struct error *input_read_at(struct input *input, uint64_t offset, void *buffer,
				       size_t size);

/* Makes reads fail from now on, also one that another thread has waiting on a pipe. */
void input_cancel(struct input *input);
