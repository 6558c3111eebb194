#include "console/spans/commands.h"

#include "measures/causes.h"

static struct error *add_latency(const struct span_sides *sides, struct report *report)
{
	struct duration_stats latencies[2];
	for (size_t i = 0; i < 2; i++) {
		CHAINS(chains);
		TRY(chains_find(&sides->views[i], NULL, &chains));
		latencies[i] = chains_stats(&chains, ALL_CHANNELS, LATENCY_END_TO_END);
	}
	if (latencies[0].count && latencies[1].count)
		report_finding(report,
			       "Median end-to-end latency: %s -> %s; critical-path has the waits.",
			       TIME_TEXT(latencies[0].p50_ns), TIME_TEXT(latencies[1].p50_ns));
	return NULL;
}

static struct error *run(const struct query *query, struct report *report)
{
	struct span_sides sides;
	TRY(query_span_sides(query, &sides));
	CLEANUP(breakdown_deinit) struct breakdown a = { 0 };
	CLEANUP(breakdown_deinit) struct breakdown b = { 0 };
	span_breakdown(&sides.views[0], &a);
	span_breakdown(&sides.views[1], &b);
	if (!a.count || !b.count)
		return error_new("%s has no spans to compare; show-prof tells what it holds",
				 sides.views[!!a.count].label);
	CLEANUP(causes_deinit) struct causes causes = causes_find(&a, &b);
	causes_add_finding(&causes, sides.views[0].label, sides.views[1].label, report);
	TRY(add_latency(&sides, report));
	causes_add_table(&causes, query_row_limits(query), report);
	report_note(report,
		    "Times are self times, so a change counts for the innermost span alone.");
	causes_add_caveat(sides.views[0].label, sides.views[1].label, report);
	return NULL;
}

const struct command spans_explain_command = {
	.name = "explain",
	.summary = "in which spans p2 spends more or less time than p1",
	.options = OPTIONS(&option_limit),
	.captures = 2,
	.run = run,
	.question = ASKS_DIFFERENCE,
};
