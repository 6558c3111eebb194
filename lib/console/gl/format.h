/* The output of glretrace and eglretrace as a format. A loaded capture's data is its profile. */
#pragma once

#include "formats/format.h"

extern const struct format apitrace_format;

/* Parts of that row. */
MUST_CHECK struct error *apitrace_check(const struct capture *a, const struct capture *b,
					struct strlist *notes);
