/* Small files that people type, such as configs and scripts, read whole. */
#pragma once

#include "base/error.h"
#include "base/strbuf.h"

/* Adds the file's bytes as they are. */
MUST_CHECK struct error *textfile_read_bytes(const char *path, size_t max_bytes,
					     struct strbuf *bytes);

/*
 * Yields the text as UTF-8 without a byte order mark, from UTF-8, or UTF-16 with a mark. Line ends
 * stay as they are. A NUL in the text is an error.
 */
MUST_CHECK struct error *textfile_read_up_to(const char *path, size_t max_bytes, char **text);

#define TEXTFILE_MAX_BYTES (16 << 20)
#define textfile_read(path, text) textfile_read_up_to(path, TEXTFILE_MAX_BYTES, text)
