/* One of apitrace's traces, as opposed to its profile, once its container is unpacked. */
#pragma once

#include "base/error.h"

#include <stdbool.h>
#include <stdint.h>

struct trace_stream {
	const unsigned char *at, *end;
	/* Optional. Sets those two to the next bytes, or returns false. */
	bool (*refill)(struct trace_stream *stream);
	void *context;
	bool ended;
};

/* The name of its first call, which the caller frees; NULL if @bytes begin no trace. */
char *trace_first_function(const void *bytes, size_t length);

/* Reads all of it, and appends the number of the call that ends each frame. */
MUST_CHECK struct error *trace_list_frame_ends(struct trace_stream *stream, uint64_t **calls,
					       size_t *count);
