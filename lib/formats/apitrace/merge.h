/*
 * Joins a GPU pass and a CPU pass of one trace into one profile, as a stream. Rows are partners if
 * they agree in frame, call number and occurrence of that number within the frame. Every row of
 * either file is kept; the clock that a row without a partner lacks is written as 0 0.
 */
#pragma once

#include "base/progress.h"
#include "base/strlist.h"
#include "io/output.h"

#include <stdint.h>

struct apitrace_merge_options {
	bool rows_only;	       /* leave out the Rendered lines and the trailer */
	bool allow_unmeasured; /* a pass with no times at all is a warning, not an error */
	struct progress *progress;
};

struct apitrace_merge_result {
	uint64_t frames, paired, gpu_only, cpu_only;
	bool complete;		 /* if an input was cut off, the result gets no Rendered line */
	struct strlist warnings; /* the caller frees these, also after an error */
};

/* Either path may be "-". The caller commits @output, and only on success. */
MUST_CHECK struct error *apitrace_merge(const char *gpu_path, const char *cpu_path,
					struct output *output,
					const struct apitrace_merge_options *options,
					struct apitrace_merge_result *result);
