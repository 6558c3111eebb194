/* The part of critical-path that says who kept its stages blocked. */
#pragma once

#include "measures/spans/blockers.h"
#include "report/report.h"

/* Set the first three. The tables are added to @rest when there is something for them. */
struct blocked_by {
	struct report *findings, *rest;
	size_t sides;
	struct table *for_people, *for_programs;
};

/* The frames of one channel. */
struct blocked_path {
	const char *label, *channel;
	int64_t frames, latency_ns;
	bool tells; /* it may add a finding */
};

void blocked_by_add(struct blocked_by *blocked_by, struct blockers *blockers,
		    struct blocked_path path);
