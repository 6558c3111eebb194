#include "measures/summarise.h"

#include "measures/stacks/sampled_runs.h"

void stacks_summarise(const struct view *view, struct summary *summary)
{
	const struct stacks *stacks = view->stacks;
	bool in_ns = stacks->facts.in_ns;
	run_summary_add_metric(
		summary->runs,
		(struct metric){ in_ns ? SAMPLED_TIME_METRIC : SAMPLED_WEIGHT_METRIC,
				 in_ns ? "ns" : "",
				 .value = (double)stacks->weight *
					  loss_factor(&stacks->facts, stacks->samples),
				 .last_resort = true });
}
