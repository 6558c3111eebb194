/*
 * Gets the trace out of a compressed file or an archive. No member's name is ever used as a path:
 * the trace's bytes go to one file of our choosing, so an archive cannot write anywhere else.
 */
#pragma once

#include "base/progress.h"
#include "remote/payload.h"

struct unpacking {
	const struct payload *source;
	const char *path; /* of the trace to write */
	uint64_t limit_bytes;
	struct progress *progress;
};

MUST_CHECK struct error *unpack_compressed(const struct unpacking *unpacking);

/* A game archive, or a zip with a single trace. *@stem is the trace's name without ".trace". */
MUST_CHECK struct error *unpack_archive(const struct unpacking *unpacking, char **stem);
