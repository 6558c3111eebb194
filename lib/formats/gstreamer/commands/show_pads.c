/* show-pads and show-queues. */
#include "formats/gstreamer/commands/commands.h"

#include "formats/pattern.h"

static const struct table_column pad_columns[] = {
	{ "pad", "pad" },
	{ "to", "feeds" },
	{ "pulled", .unit = UNIT_BOOL, .audience = FOR_PROGRAMS },
	{ "buffers", "buffers", UNIT_COUNT },
	{ "buffers_per_s", "per second", UNIT_NUMBER },
	{ "bytes", "bytes", UNIT_BYTES },
	{ "bits_per_s", .unit = UNIT_NUMBER, .audience = FOR_PROGRAMS },
	{ NULL, "Mbit/s", UNIT_NUMBER, FOR_PEOPLE },
	{ "interval_p50_ns", "interval p50", UNIT_NS },
	{ "interval_p99_ns", "p99", UNIT_NS },
	{ "interval_max_ns", "max", UNIT_NS },
	{ "unmatched", .unit = UNIT_COUNT, .audience = FOR_PROGRAMS },
	{ "caps", .audience = FOR_PROGRAMS },
	{ 0 },
};
static const struct table_schema pad_schema = { "pads", pad_columns };

static bool carried_something(const struct pad *pad)
{
	return series_exists(&pad->pushes) || pad->counted_buffers.count || pad->counted_bits.count;
}

static struct error *add_pad(const struct scene *scene, const struct pad *pad, struct table *table)
{
	CLEANUP(series_deinit) struct series intervals = { 0 };
	TRY(pad_intervals(pad, &intervals));
	struct figures gaps = series_figures(&intervals, scene->window);
	struct traffic traffic = pad_traffic(pad, scene->window);
	TABLE_ADD(table, cell_text(pad->label), cell_text(pad->link ? pad->link->to->name : NULL),
		  cell_bool(pad->pulled), cell_measured(traffic.buffers),
		  cell_real(traffic.buffers_per_s), cell_measured(traffic.bytes),
		  cell_real(traffic.bits_per_s), cell_real(traffic.bits_per_s / MILLION),
		  CELL_SAMPLED(gaps, p50), CELL_SAMPLED(gaps, p99), CELL_SAMPLED(gaps, max),
		  cell_if(scene->pipeline->origin == ORIGIN_PLUGIN, cell_int(pad->unmatched)),
		  cell_text(pad->caps));
	return NULL;
}

struct error *show_pads_add(const struct scene *scene, struct listing listing,
			    struct report *report)
{
	struct table *table = report_table(report, &pad_schema);
	AUTO_FREE const struct element **order = elements_in_flow_order(scene->pipeline);
	bool any = false, unrated = false;
	for (const struct element **element = order; *element; element++) {
		for (size_t i = 0; i < (*element)->pad_count; i++) {
			const struct pad *pad = (*element)->pads[i];
			bool wanted;
			TRY(pattern_match(listing.filter, pad->label, &wanted));
			any |= carried_something(pad);
			if (!wanted || !carried_something(pad) || !listing_has_room(listing, table))
				continue;
			TRY(add_pad(scene, pad, table));
			unrated |= !pad->pushes.count && pad->counted_buffers.count == 1;
			if (pad->opaque_lists)
				report_note(
					report,
					"%s pushes buffer lists, which the tracers cannot count "
					"or measure; its intervals are those of the lists.",
					pad->label);
		}
	}
	table_tidy(table);
	if (!any)
		scene_note_missing(scene, "records of pads", "framerate",
				   "scheduletime, framerate or buffer", report);
	else if (!table->row_count)
		report_note(report, "No pad's name matches.");
	if (unrated)
		report_note(report, "A first framerate record covers an unknown time, so a rate "
				    "takes two.");
	return NULL;
}

RUN_LISTING(run_pads, show_pads_add)

const struct command pipeline_pads_command = {
	.name = "show-pads",
	.summary = "rates and intervals of each pad",
	.help = "In the order of the flow. Rates are per second of the pad's own run, from its\n"
		"first buffer to its last, whatever the tracer's period.",
	.options = OPTIONS(LISTING_OPTIONS),
	.captures = 1,
	.run = run_pads,
};

static const struct table_column queue_columns[] = {
	{ "queue", "queue" },
	{ "to", "feeds" },
	{ "buffers", "buffers", UNIT_COUNT },
	{ "wait_p50_ns", "wait p50", UNIT_NS },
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
	{ "dropped", "dropped", UNIT_COUNT },
	{ 0 },
};
static const struct table_schema queue_schema = { "queues", queue_columns };

static struct cell cell_limit(const struct pad *pad, enum level level)
{
	if (!pad->levels[level].count)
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

struct queue {
	const struct pad *pad;
	struct figures wait;
};

static int by_wait(const void *a, const void *b)
{
	const struct queue *left = a, *right = b;
	if (left->wait.p50 != right->wait.p50)
		return left->wait.p50 < right->wait.p50 ? 1 : -1;
	return strverscmp(left->pad->label, right->pad->label);
}

static void add_queue(const struct scene *scene, const struct queue *queue, struct table *table)
{
	const struct pad *pad = queue->pad;
	struct fill usual = pad_fill(pad, scene);
	struct figures wait = queue->wait, fill[LEVELS];
	for (int level = 0; level < LEVELS; level++)
		fill[level] = series_sums(&pad->levels[level], scene->window);
	int64_t dropped = series_sums(&pad->element->drops[DROP_FULL], scene->window).sum;
	TABLE_ADD(table, cell_text(is_only_output(pad) ? pad->element->name : pad->label),
		  cell_text(pad->link ? pad->link->to->name : NULL),
		  cell_measured(pad_traffic(pad, scene->window).buffers), CELL_SAMPLED(wait, p50),
		  CELL_SAMPLED(wait, p99), CELL_SAMPLED(wait, max), cell_real(usual.mean_buffers),
		  CELL_SAMPLED(fill[LEVEL_BUFFERS], max), cell_limit(pad, LEVEL_BUFFERS),
		  cell_real(usual.full_pct), CELL_SAMPLED(fill[LEVEL_BYTES], max),
		  cell_limit(pad, LEVEL_BYTES), CELL_SAMPLED(fill[LEVEL_NS], max),
		  cell_limit(pad, LEVEL_NS),
		  cell_if(dropped || scene->pipeline->counts_drops, cell_int(dropped)));
}

struct error *show_queues_add(const struct scene *scene, struct listing listing,
			      struct report *report)
{
	struct table *table = report_table(report, &queue_schema);
	AUTO_FREE struct queue *queues = xcalloc(scene->pipeline->pad_count + 1, sizeof(*queues));
	size_t count = 0;
	bool has_levels = false, has_waits = false, any = false;
	for (size_t i = 0; i < scene->pipeline->pad_count; i++) {
		const struct pad *pad = scene->pipeline->pads[i];
		if (pad->element->role != ROLE_QUEUE || !pad->is_src)
			continue;
		bool wanted;
		TRY(pattern_match(listing.filter, pad->element->name, &wanted));
		any = true;
		has_levels |= pad->levels[LEVEL_BUFFERS].count > 0;
		has_waits |= pad->held.count > 0;
		if (wanted)
			queues[count++] =
				(struct queue){ pad, series_figures(&pad->held, scene->window) };
	}
	qsort(queues, count, sizeof(*queues), by_wait);
	for (size_t i = 0; i < limit_rows(count, listing.limit); i++)
		add_queue(scene, &queues[i], table);
	table_tidy(table);
	if (!table->row_count && (any || scene->pipeline->origin != ORIGIN_LOG)) {
		report_note(report,
			    any ? "No queue's name matches." : "The pipeline has no queues.");
		return NULL;
	}
	if (!has_levels)
		scene_note_missing(scene, "queue levels", "queuelevel", "queuelevel", report);
	if (any && !has_waits)
		scene_note_missing(scene, "waits in queues", "interlatency", "interlatency",
				   report);
	return NULL;
}

RUN_LISTING(run_queues, show_queues_add)

const struct command pipeline_queues_command = {
	.name = "show-queues",
	.summary = "how full each queue is, and how long buffers wait in it",
	.help = "The wait follows one buffer from the push into the queue to the push out of it,\n"
		"unlike GstShark's proctime. A queue that is mostly full feeds something slow.",
	.options = OPTIONS(LISTING_OPTIONS),
	.captures = 1,
	.run = run_queues,
};
