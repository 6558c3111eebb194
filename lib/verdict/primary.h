/* Which metric of a workload is judged, and which are shown beside it. */
#pragma once

#include "verdict/runs.h"

/* Each metric once, in the order in which they first appear. */
struct metric_list {
	struct metric *items;
	size_t count;
	struct names index;
};

void metric_list_deinit(struct metric_list *list);

/* Fills the empty @list, and picks one. @chosen is the user's, or NULL. Where a timer ended the
 * runs, a metric of the work done is preferred. */
struct metric primary_of(struct metric_list *list, const struct runs *runs,
			 const struct compared_workload *workload, const char *chosen);

/* Of the metrics of tasks, only those of the primary one's task are compared too. */
bool primary_goes_with(const struct metric *primary, const struct metric *metric);

/* Fails if no run has the @chosen metric, or if one must be chosen. */
MUST_CHECK struct error *primary_check(const struct runs *runs, const char *chosen);
