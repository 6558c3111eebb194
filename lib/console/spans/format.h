/* Traces that programs make of themselves: our tracer's, Chrome JSON, Intel SMT's and MediaPipe's.
 */
#pragma once

#include "formats/format.h"

/* A loaded capture's data is a struct span_trace. */
extern const struct format spans_format;
