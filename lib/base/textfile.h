/* Small files that people type, such as configs and scripts, read whole. */
#pragma once

#include "base/error.h"

#define TEXTFILE_MAX_BYTES (16 << 20)

/*
 * Yields the text as UTF-8 without a byte order mark, from UTF-8, or UTF-16 with a mark. Line ends
 * stay as they are. A NUL in the text is an error.
 */
MUST_CHECK struct error *textfile_read(const char *path, char **text);
