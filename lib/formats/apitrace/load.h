/* Keeps every row of a scan. */
#pragma once

#include "formats/apitrace/scan.h"
#include "model/apitrace_profile.h"

/* Reads @input to its end. @options may be NULL. Safe on several threads at once. */
MUST_CHECK struct error *apitrace_load(struct input *input,
				       const struct apitrace_scan_options *options,
				       struct apitrace_profile **out);
