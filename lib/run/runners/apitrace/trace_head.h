/* What the start of one of apitrace's trace files tells, in any of its containers. */
#pragma once

#include "remote/payload.h"

enum trace_api {
	TRACE_API_NONE, /* it is no trace */
	TRACE_API_OTHER,
	TRACE_API_EGL,
};

enum trace_api trace_head_api(const struct payload *file);

/* Fails if the file is cut short, as far as its container shows that. The replayer would play it as
 * far as it goes, and exit with 0. */
MUST_CHECK struct error *trace_head_check_whole(const struct payload *file);
