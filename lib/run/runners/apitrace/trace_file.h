/* What a run needs to know of one of apitrace's trace files: its API, and where its frames end. */
#pragma once

#include "run/runner.h"

enum trace_api {
	TRACE_API_NONE, /* it is no trace */
	TRACE_API_OTHER,
	TRACE_API_EGL,
};

/* By its first call. */
enum trace_api trace_file_api(const struct payload *file);

/* Reads all of it, for the number of the call that ends each frame. */
MUST_CHECK struct error *trace_file_list_frames(const struct payload *file,
						struct frame_marks *frames);

/* Fails if the file is cut short, as far as its container shows that without unpacking. The
 * replayer would play it as far as it goes, and exit with 0. */
MUST_CHECK struct error *trace_file_check_whole(const struct payload *file);
