/* The search for a bottleneck: bottleneck.c looks among the elements, and bottleneck_ends.c at what
 * lies before and behind them. */
#pragma once

#include "console/pipeline/commands.h"
#include "measures/pipeline/pace.h"

struct inquiry {
	const struct view *view;
	const struct loads *loads;
	struct report *report;
	struct table *table;
	bool *explained; /* by element: its drops have been put down to something */
	bool *blamed;	 /* by element */
	const struct element *first;
};

struct charge {
	const char *kind, *reason;
	double each_ns,
		interval_ns; /* of what lies outside; the first is NaN for the element's own */
};

void bottleneck_blame(struct inquiry *inquiry, const struct load *load, struct charge charge);
void bottleneck_add_drops(struct strbuf *text, const struct load *load);

void bottleneck_blame_consumers(struct inquiry *inquiry);
/* Last, since a slow element holds its source up. */
void bottleneck_blame_sources(struct inquiry *inquiry);
/* What was lost on the way in, and what cannot be seen. */
void bottleneck_note_ends(const struct inquiry *inquiry);
