#include "console/gl/commands.h"

static const struct table_column columns[] = {
	{ "label", .audience = FOR_PROGRAMS },
	{ "clock", .audience = FOR_PROGRAMS },
	{ "count", "Sample count", UNIT_COUNT, .width = 20 },
	{ "mean_ns", "Average call time", UNIT_CHROMEOS_NS, .width = 20 },
	{ "max_ns", "Max call time", UNIT_CHROMEOS_NS, .width = 20 },
	{ "min_ns", "Min call time", UNIT_CHROMEOS_NS, .width = 20 },
	{ "stddev_ns", "Standard dev", UNIT_CHROMEOS_NS, .width = 20 },
	{ "total_ns", "Total time in call", UNIT_CHROMEOS_NS, .width = 20 },
	{ "share_pct", .unit = UNIT_PERCENT, .audience = FOR_PROGRAMS },
	{ NULL, "% of time in call", .audience = FOR_PEOPLE, .width = 19 },
	{ 0 },
};
static const struct table_schema schema = { "call_stats", columns, .layout = LAYOUT_RECORD };

static void add_block(const struct view *view, const bool *chosen, enum clock clock,
		      const struct clock_total *pooled, int64_t whole_ns, struct report *report)
{
	struct table *table = report_table(report, &schema);
	if (!pooled->samples || !whole_ns) {
		report_line(report, "%s timing not available for %s:", clock_titles[clock],
			    view->label);
		table->schema.audience = FOR_PROGRAMS;
		TABLE_ADD(table, cell_text(view->label), cell_text(clock_keys[clock]), cell_int(0));
		return;
	}
	double mean_ns = clock_total_mean(pooled);
	double squares = calls_squared_error(view, chosen, clock, mean_ns);
	double share = 100 * (double)pooled->total_ns / (double)whole_ns;
	AUTO_FREE char *share_text = xasprintf("%.1f", share);
	table_set_title(table, "%s timing statistics for %s:", clock_titles[clock], view->label);
	TABLE_ADD(table, cell_text(view->label), cell_text(clock_keys[clock]),
		  cell_int(pooled->samples), cell_real(mean_ns), cell_int(pooled->max_ns),
		  cell_int(pooled->min_ns),
		  cell_real(sqrt(squares / (double)MAX(pooled->samples - 1, 1))),
		  cell_int(pooled->total_ns), cell_real(share), cell_text(share_text));
}

static struct error *run(const struct query *query, struct report *report)
{
	const struct view *view = query_first_view(query);
	AUTO_FREE bool *chosen = NULL;
	TRY(query_names(query, view, &chosen));
	CALL_TOTALS(totals, view);
	struct call_total pooled = { 0 };
	for (size_t id = 0; id < totals.count; id++) {
		if (chosen[id])
			call_total_merge(&pooled, &totals.calls[id]);
	}
	if (!pooled.count)
		return error_new("no call in %s matches; \"range all\" brings back the rest",
				 query->workspace->range_text);
	add_block(view, chosen, GPU, &pooled.clocks[GPU], totals.all.clocks[GPU].total_ns, report);
	add_block(view, chosen, CPU, &pooled.clocks[CPU], totals.all.clocks[CPU].total_ns, report);
	return NULL;
}

const struct command call_stats_command = {
	.name = "call-stats",
	.summary = "statistics of all matching calls together",
	.help = "Example: call-stats f=(?i)^gldraw",
	.options = OPTIONS(&option_call_filter, &option_implausible),
	.needs = PART_BIT(PART_CALLS),
	.sides = ONE_SIDE,
	.run = run,
	.question = ASKS_COSTS,
	.check = check_calls,
};
