/* Flame graphs of repeated runs. Each is added to a report as an item of its own. */
#pragma once

#include "verdict/comparison.h"

/* So that a page of many workloads leaves each graph room. */
#define MAX_FLAMES 8

struct flame_choice {
	const char *side;					  /* NULL: all */
	bool (*wants)(const void *context, const char *workload); /* NULL: all */
	const void *context;
	size_t limit;
};

/* Both return how many there are, of which they add the first up to the limit. */

/* Each side against the baseline; what is worse comes first. */
size_t verdict_add_flames(const struct verdict *verdict, const struct flame_choice *choice,
			  struct report *report);
/* Each side on its own. */
size_t runs_add_flames(const struct runs *runs, const struct flame_choice *choice,
		       struct report *report);

/* Puts a section with them behind the lead of a verdict's @page, if it has any. */
void verdict_page_add_flames(const struct verdict *verdict, struct report *page);
