/* One number for each workload and side, to set side by side: FPS, a time or a score. */
#pragma once

#include "experiment/store.h"
#include "report/report.h"

struct score {
	const char *workload; /* NULL if it was never reached */
	double value;	      /* the median of its runs; NaN if there is none, and then: */
	const char *reason;
};

struct score score_of(const struct store *store, const struct workload *workload,
		      const struct side *side);

/*
 * For a lone side at a look: whether its interval lies within the margin for "same" of its middle,
 * or more runs cannot bring it there. Adds the figure and its interval to @text.
 */
bool score_is_known(const struct store *store, const struct workload *workload,
		    const struct side *side, struct strbuf *text);

/* Adds the table, with each side's share of the baseline. */
void scores_report(const struct store *store, struct report *report);
