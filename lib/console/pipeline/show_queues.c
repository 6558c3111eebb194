#include "console/pipeline/commands.h"

static const struct table_column queue_columns[] = {
	{ "queue", "queue", .also = "name" },
	{ "to", "feeds" },
	{ "buffers", "buffers", UNIT_COUNT },
	{ "wait_p50_ns", "wait p50", UNIT_NS, .use = USE_HIGH },
	{ "wait_p99_ns", "p99", UNIT_NS },
	{ "wait_max_ns", "max", UNIT_NS },
	{ "fill_mean", "mean fill", UNIT_NUMBER },
	{ "fill_max", "max fill", UNIT_COUNT },
	{ "limit", "limit", UNIT_COUNT, .missing = "none" },
	{ "full_pct", "full", UNIT_PERCENT },
	{ "fill_max_bytes", "max bytes", UNIT_BYTES },
	{ "limit_bytes", .unit = UNIT_BYTES, .audience = FOR_PROGRAMS },
	{ "fill_max_ns", .unit = UNIT_NS, .audience = FOR_PROGRAMS },
	{ "limit_ns", .unit = UNIT_NS, .audience = FOR_PROGRAMS },
	{ "dropped", "dropped", UNIT_COUNT, .use = USE_HIGH },
	VIEW_COLUMN,
	{ 0 },
};
static const struct table_schema queue_schema = { "queues", queue_columns };

static struct cell cell_limit(const struct pad *pad, enum level level)
{
	if (!pad->levels[level].count || pad->limits_unknown)
		return cell_omitted();
	return cell_if(pad->limits[level], cell_int(pad->limits[level]));
}

static bool is_only_output(const struct pad *pad)
{
	for (size_t i = 0; i < pad->element->pad_count; i++) {
		if (pad->element->pads[i]->is_src && pad->element->pads[i] != pad)
			return false;
	}
	return true;
}

static void add_queue(const struct view *view, const struct pad *pad, struct table *table)
{
	struct fill usual = pad_fill(pad, view);
	const struct series *waits = pad->is_src ? &pad->held : &pad->element->taken;
	struct figures wait = series_figures(waits, view->window), fill[LEVELS];
	for (int level = 0; level < LEVELS; level++)
		fill[level] = series_sums(&pad->levels[level], view->window);
	int64_t dropped = series_sums(&pad->element->drops[DROP_FULL], view->window).sum;
	TABLE_ADD(table, cell_text(is_only_output(pad) ? pad->element->name : pad->label),
		  cell_text(pad->link	  ? pad->link->to->name
			    : pad->is_src ? NULL
					  : "(application)"),
		  cell_measured(pad->is_src ? pad_traffic(pad, view->window).buffers : wait.count),
		  CELL_SAMPLED(wait, p50), CELL_SAMPLED(wait, p99), CELL_SAMPLED(wait, max),
		  cell_real(usual.mean_buffers), CELL_SAMPLED(fill[LEVEL_BUFFERS], max),
		  cell_limit(pad, LEVEL_BUFFERS), cell_real(usual.full_pct),
		  CELL_SAMPLED(fill[LEVEL_BYTES], max), cell_limit(pad, LEVEL_BYTES),
		  CELL_SAMPLED(fill[LEVEL_NS], max), cell_limit(pad, LEVEL_NS),
		  cell_if(dropped || view->pipeline->counts_drops, cell_int(dropped)),
		  VIEW_CELL(view));
}

static struct error *show_queues_add(const struct query *query, const struct view *view,
				     struct report *report)
{
	struct selection selection = query_selection(query);
	struct table *table = report_table(report, &queue_schema);
	bool has_levels = false, has_waits = false, any = false;
	for (size_t i = 0; i < view->pipeline->pad_count; i++) {
		const struct pad *pad = view->pipeline->pads[i];
		const struct element *element = pad->element;
		if (element->application && element->takes_unseen && !pad->is_src)
			report_note(report, "What lies in %s cannot be told: %s.", element->name,
				    why_takes_are_unseen(view->pipeline));
		if (element->application
			    ? element->takes_unseen || !pad->levels[LEVEL_BUFFERS].count
			    : element->role != ROLE_QUEUE || !pad->is_src)
			continue;
		any = true;
		has_levels |= pad->levels[LEVEL_BUFFERS].count > 0;
		has_waits |= pad->held.count > 0 || element->application;
		if (query_wants(query, pad->element->name))
			add_queue(view, pad, table);
	}
	table_sort(table, 0, "-wait_p50_ns ~queue");
	/* A log names a queue only where some tracer has recorded it. */
	bool queues_known = any || view->pipeline->origin != ORIGIN_LOG;
	if (queues_known)
		selection_cut(selection, table, 0, "queues", report);
	table_tidy(table);
	if (queues_known && !table->row_count)
		return NULL;
	if (has_levels && table_find_column(table, "full_pct")->audience == FOR_ALL)
		report_note(report, "%s%s", FULL_QUEUE_MEANS,
			    view->pipeline->origin == ORIGIN_LOG
				    ? " A log has levels only as buffers leave, so \"full\" and "
				      "\"mean fill\" are over those moments, not over time."
				    : "");
	if (!has_levels)
		pipeline_note_missing(view, "queue levels", "queuelevel", "queuelevel", report);
	if (any && !has_waits)
		pipeline_note_missing(view, "waits in queues", "interlatency", "interlatency",
				      report);
	return NULL;
}

const struct command pipeline_queues_command = {
	.name = "show-queues",
	.summary = "how full each queue is, and how long buffers wait in it",
	.help = "The wait follows one buffer from the push into the queue to the push out of it,\n"
		"unlike GstShark's proctime. A queue that is mostly full feeds something slow.\n"
		"An appsrc and an appsink are queues too, from and to the application.",
	.options = OPTIONS(LISTING_OPTIONS),
	.needs = PART_BIT(PART_PIPELINE),
	.run_each = show_queues_add,
	.shows = has_records,
};
