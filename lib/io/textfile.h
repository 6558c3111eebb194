/* Small files that people type, such as configs and scripts, read whole. */
#pragma once

#include "base/error.h"
#include "base/strbuf.h"

/* Adds the file's bytes as they are. */
MUST_CHECK struct error *textfile_read_bytes(const char *path, size_t max_bytes,
					     struct strbuf *bytes);

/* Decodes @bytes as an input does (input.h). A NUL in the text is an error. */
MUST_CHECK struct error *textfile_decode(const char *name, const struct strbuf *bytes, char **text);

/* Both in one. */
MUST_CHECK struct error *textfile_read_up_to(const char *path, size_t max_bytes, char **text);

#define TEXTFILE_MAX_BYTES (16 << 20)
#define textfile_read(path, text) textfile_read_up_to(path, TEXTFILE_MAX_BYTES, text)
