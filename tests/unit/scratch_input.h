/* An input over given bytes. */
#pragma once

#include "base/strbuf.h"
#include "io/input.h"

#include "unit.h"

#include <sys/mman.h>
#include <zlib.h>

/* Packed with gzip, the bytes are read as a stream rather than as a plain file. */
static inline struct input *scratch_input(const struct strbuf *bytes, bool packed)
{
	AUTO_CLOSE int fd = memfd_create("input", 0);
	gzFile file = gzdopen(dup(fd), packed ? "wb1" : "wbT");
	assert_int_equal(gzwrite(file, strbuf_text(bytes), bytes->length), bytes->length);
	assert_int_equal(gzclose(file), Z_OK);
	AUTO_FREE char *path = xasprintf("/proc/self/fd/%d", fd);
	struct input *input = NULL;
	assert_ok(input_open(path, &input));
	return input;
}
