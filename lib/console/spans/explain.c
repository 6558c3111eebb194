#include "console/spans/commands.h"

static struct error *add_latency(const struct view *views, struct report *report)
{
	struct duration_stats latencies[2];
	for (size_t i = 0; i < 2; i++) {
		CHAINS(chains);
		TRY(chains_find(&views[i], NULL, &chains));
		latencies[i] = chains_stats(&chains, ALL_CHANNELS, LATENCY_END_TO_END);
	}
	if (latencies[0].count && latencies[1].count)
		report_finding(report,
			       "Median end-to-end latency: %s; critical-path has the waits.",
			       TIMES_TEXT(latencies[0].p50_ns, latencies[1].p50_ns));
	return NULL;
}

static struct error *add_causes(const struct query *query, struct report *report)
{
	const struct view *views = query_first_view(query);
	CLEANUP(breakdown_deinit) struct breakdown a = { 0 };
	CLEANUP(breakdown_deinit) struct breakdown b = { 0 };
	span_breakdown(&views[0], &a);
	span_breakdown(&views[1], &b);
	if (!a.count || !b.count)
		return error_new("%s has no spans to compare; show-prof tells what it holds",
				 views[!!a.count].label);
	CLEANUP(causes_deinit) struct causes causes = causes_find(&a, &b);
	causes_add_finding(&causes, views[0].label, views[1].label, report);
	TRY(add_latency(views, report));
	causes_add_table(&causes, query_row_limits(query), report);
	report_note(report,
		    "Times are self times, so a change counts for the innermost span alone.");
	return NULL;
}

const struct contribution spans_explain = {
	.causes = add_causes,
	.help = "Self time is split by span.",
};
