#include "console/pipeline/commands.h"

/* Repeats of a run differ by a few percent. */
#define NOTABLE_SHARE 0.05

static const struct command_option option_clock = {
	.name = "clock",
	.type = OPTION_CHOICE,
	.help = "the time to split (default: wall)",
	.choices = CHOICES("wall", "cpu"),
};

static bool differ(double a, double b)
{
	return fabs(b - a) > NOTABLE_SHARE * fmin(a, b);
}

static bool is_notable(const struct causes *causes)
{
	double whole_ns = (double)MIN(causes->total_a_ns, causes->total_b_ns);
	return differ((double)causes->total_a_ns, (double)causes->total_b_ns) ||
	       (double)llabs(causes->items[0].delta_ns) > NOTABLE_SHARE * whole_ns;
}

static void add_rates(const struct view views[2], const struct loads *const loads[2],
		      struct report *report)
{
	const char *sinks[2];
	double rates[2];
	for (int side = 0; side < 2; side++)
		rates[side] = slowest_output(&views[side], loads[side], &sinks[side]);
	if (!isnan(rates[0]) && !isnan(rates[1]))
		report_say(report, differ(rates[0], rates[1]) ? ITEM_FINDING : ITEM_NOTE,
			   "The slowest sink gets %s buffers a second (%+.1f%%).",
			   from_to_text(rates[0], rates[1], UNIT_NUMBER).text,
			   100 * (rates[1] / rates[0] - 1));
}

static struct error *add_causes(const struct query *query, struct report *report)
{
	const struct view *views = query->views.items;
	bool cpu = query_integer(query, &option_clock, 0);
	LOADS(loads_a, &views[0]);
	LOADS(loads_b, &views[1]);
	CLEANUP(breakdown_deinit) struct breakdown a = loads_breakdown(&loads_a, cpu);
	CLEANUP(breakdown_deinit) struct breakdown b = loads_breakdown(&loads_b, cpu);
	if (!a.count || !b.count)
		return error_new("%s has no %s times of elements; record both with %s",
				 views[a.count > 0].label, cpu ? "CPU" : "processing",
				 cpu ? "GST_TRACERS=boardprof" : "the proctime tracer");
	CLEANUP(causes_deinit) struct causes causes = causes_find(&a, &b);
	if (is_notable(&causes))
		causes_add_finding(&causes, views[0].label, views[1].label, report);
	else
		report_finding(report,
			       "Nothing of note: no element's time differs by more than %.0f%% of "
			       "the whole (%s).",
			       100 * NOTABLE_SHARE,
			       TIMES_TEXT(causes.total_a_ns, causes.total_b_ns));
	add_rates(views, (const struct loads *[]){ &loads_a, &loads_b }, report);
	causes_add_table(&causes, query_row_limits(query), report);
	report_note(report, "Queues are left out: they only wait for others.");
	if (views[0].pipeline->origin != views[1].pipeline->origin)
		report_warning(report, "different tracers recorded the two, and a log has no times "
				       "for sources, sinks or elements with several pads");
	return NULL;
}

const struct contribution pipeline_explain = {
	.causes = add_causes,
	.options = OPTIONS(&option_clock),
	.help = "Processing time is split by element. Elements are matched by name.",
	.shows = has_records,
};
