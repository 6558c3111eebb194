/* Writes a merged profile through a large buffer, so an early refusal has written nothing. */
#pragma once

#include "base/names.h"
#include "io/output.h"
#include "model/apitrace_row.h"

#define WRITER_BUFFER_BYTES (1 << 20)

struct profile_writer {
	struct output *output;
	struct error *error; /* the first write that failed; later ones are dropped */
	size_t length;
	char buffer[WRITER_BUFFER_BYTES];
};

void writer_add_text(struct profile_writer *writer, const char *text);

/* A space follows every field, the last too: that is how a merged row is known. */
void writer_add_row(struct profile_writer *writer, const struct apitrace_row *row,
		    const struct name *name);

/* Writes what is left, and hands over the error. */
MUST_CHECK struct error *writer_finish(struct profile_writer *writer);
