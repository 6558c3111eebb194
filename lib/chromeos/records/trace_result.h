/* The ResultList record: one Result for each profile, from its name, last Rendered line and
 * trailer. */
#pragma once

#include "chromeos/records/record.h"

struct trace_result_options {
	const char *user;
	const char *machine;  /* an id, in place of each profile's MACHINE_NAME; or NULL */
	const char *software; /* an id, or NULL */
};

/* A profile without a result is skipped with a warning. It is an error if none has one. */
MUST_CHECK struct error *trace_results_describe(const struct strlist *paths,
						const struct trace_result_options *options,
						struct strlist *warnings, struct json_object **out);
