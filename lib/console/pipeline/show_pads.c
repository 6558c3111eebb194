#include "console/pipeline/commands.h"

static const struct table_column pad_columns[] = {
	{ "pad", "pad", .also = "name" },
	{ "to", "feeds" },
	{ "pulled", .unit = UNIT_BOOL, .audience = FOR_PROGRAMS },
	{ "buffers", "buffers", UNIT_COUNT },
	{ "buffers_per_s", "per second", UNIT_NUMBER, .use = USE_HIGH },
	{ "bytes", "bytes", UNIT_BYTES },
	{ "bits_per_s", .unit = UNIT_NUMBER, .audience = FOR_PROGRAMS },
	{ NULL, "Mbit/s", UNIT_NUMBER, FOR_PEOPLE },
	{ "interval_p50_ns", "interval p50", UNIT_NS, .use = USE_HIGH },
	{ "interval_p99_ns", "p99", UNIT_NS },
	{ "interval_max_ns", "max", UNIT_NS },
	{ "unmatched", .unit = UNIT_COUNT, .audience = FOR_PROGRAMS },
	{ "caps", .audience = FOR_PROGRAMS },
	VIEW_COLUMN,
	{ 0 },
};
static const struct table_schema pad_schema = { "pads", pad_columns };

static bool carried_something(const struct pad *pad)
{
	return series_exists(&pad->pushes) || pad->counted_buffers.count || pad->counted_bits.count;
}

static struct error *add_pad(const struct view *view, const struct pad *pad, struct table *table)
{
	CLEANUP(series_deinit) struct series intervals = { 0 };
	TRY(pad_intervals(pad, &intervals));
	struct figures gaps = series_figures(&intervals, view->window);
	struct traffic traffic = pad_traffic(pad, view->window);
	TABLE_ADD(table, cell_text(pad->label), cell_text(pad->link ? pad->link->to->name : NULL),
		  cell_bool(pad->pulled), cell_measured(traffic.buffers),
		  cell_real(traffic.buffers_per_s), cell_measured(traffic.bytes),
		  cell_real(traffic.bits_per_s), cell_real(traffic.bits_per_s / MILLION),
		  CELL_SAMPLED(gaps, p50), CELL_SAMPLED(gaps, p99), CELL_SAMPLED(gaps, max),
		  cell_if(view->pipeline->origin == ORIGIN_PLUGIN, cell_int(pad->unmatched)),
		  cell_text(pad->caps), VIEW_CELL(view));
	return NULL;
}

static struct error *show_pads_add(const struct query *query, const struct view *view,
				   struct report *report)
{
	struct selection selection = query_selection(query);
	struct table *table = report_table(report, &pad_schema);
	AUTO_FREE const struct element **order = elements_in_flow_order(view->pipeline);
	bool any = false, unrated = false;
	for (const struct element **element = order; *element; element++) {
		for (size_t i = 0; i < (*element)->pad_count; i++) {
			const struct pad *pad = (*element)->pads[i];
			bool wanted = query_wants(query, pad->label);
			any |= carried_something(pad);
			if (!wanted || !carried_something(pad))
				continue;
			TRY(add_pad(view, pad, table));
			unrated |= !pad->pushes.count && pad->counted_buffers.count == 1;
			if (pad->opaque_lists)
				report_note(
					report,
					"%s pushes buffer lists, which the tracers cannot count "
					"or measure; its intervals are those of the lists.",
					pad->label);
		}
	}
	if (any)
		selection_cut(selection, table, 0, "pads", report);
	else
		pipeline_note_missing(view, "records of pads", "framerate",
				      "scheduletime, framerate or buffer", report);
	table_tidy(table);
	if (unrated)
		report_note(report, "A first framerate record covers an unknown time, so a rate "
				    "takes two.");
	return NULL;
}

const struct command pipeline_pads_command = {
	.name = "show-pads",
	.summary = "rates and intervals of each pad",
	.help = "In the order of the flow. Rates are per second of the pad's own run, from its\n"
		"first buffer to its last, whatever the tracer's period.",
	.options = OPTIONS(LISTING_OPTIONS),
	.needs = PART_BIT(PART_PIPELINE),
	.run_each = show_pads_add,
	.shows = has_records,
};
