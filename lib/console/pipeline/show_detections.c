#include "console/pipeline/commands.h"

static const struct table_column detection_columns[] = {
	{ "label", "label" },
	{ "pad", "pad" },
	{ "count", "objects", UNIT_COUNT },
	{ "per_buffer", "per buffer", UNIT_NUMBER },
	{ "mean_area_pct", "mean area", UNIT_PERCENT },
	{ "mean_confidence_pct", "confidence", UNIT_PERCENT },
	{ "first_offset", "first offset", UNIT_COUNT },
	{ "last_offset", "last offset", UNIT_COUNT },
	{ "capture", .audience = FOR_PROGRAMS }, /* as "label" is the object's */
	{ 0 },
};
static const struct table_schema detection_schema = { "detections", detection_columns };

struct sighting {
	const char *label;
	const struct pad *pad;
	int64_t count, boxes, rated, first_offset, last_offset;
	double area, confidence; /* sums of fractions */
};

static int by_label(const void *a, const void *b)
{
	const struct sighting *left = a, *right = b;
	int order = strcmp(left->label, right->label);
	if (!order && left->count != right->count)
		return left->count < right->count ? 1 : -1;
	return order ? order : strverscmp(left->pad->label, right->pad->label);
}

static void sighting_add(struct sighting *sighting, const struct detection_row *row)
{
	if (!sighting->count++)
		sighting->first_offset = row->offset;
	sighting->last_offset = row->offset;
	if (row->box[2] != NOT_SET && row->box[3] != NOT_SET) {
		sighting->boxes++;
		sighting->area += ((double)row->box[2] - row->box[0]) / MILLION *
				  ((double)row->box[3] - row->box[1]) / MILLION;
	}
	if (row->confidence != NOT_SET) {
		sighting->rated++;
		sighting->confidence += (double)row->confidence / MILLION;
	}
}

static struct sighting *find_sightings(const struct view *view, size_t *count)
{
	const struct pipeline *pipeline = view->pipeline;
	const struct detection_row *rows = pipeline->detections.data;
	CLEANUP(names_deinit) struct names keys = { 0 };
	struct sighting *sightings = NULL;
	for (size_t i = 0; i < pipeline->detection_count; i++) {
		if (!window_has(view->window, rows[i].at_ns))
			continue;
		uint32_t key[] = { rows[i].label, rows[i].pad };
		uint32_t id = names_intern(&keys, (const char *)key, sizeof(key));
		if (id >= *count)
			*ARRAY_PUSH(sightings, *count) =
				(struct sighting){ names_text(&pipeline->labels, rows[i].label),
						   pipeline->pads[rows[i].pad] };
		sighting_add(&sightings[id], &rows[i]);
	}
	if (sightings)
		qsort(sightings, *count, sizeof(*sightings), by_label);
	return sightings;
}

static struct error *show_detections_add(const struct query *query, const struct view *view,
					 struct report *report)
{
	struct selection selection = query_selection(query);
	size_t count = 0;
	AUTO_FREE struct sighting *sightings = find_sightings(view, &count);
	struct table *table = report_table(report, &detection_schema);
	int64_t objects = 0, records = 0;
	const char *counted = NULL;
	for (size_t i = 0; i < count; i++) {
		const struct sighting *row = &sightings[i];
		if (!(query_wants(query, row->label) || query_wants(query, row->pad->label)))
			continue;
		records += row->count;
		objects += row->label != counted ? row->count : 0;
		counted = row->label;
		int64_t buffers = pad_traffic(row->pad, view->window).buffers;

		TABLE_ADD(table, cell_text(row->label), cell_text(row->pad->label),
			  cell_int(row->count),
			  cell_real(buffers > 0 ? (double)row->count / (double)buffers : NAN),
			  cell_real(row->boxes ? 100 * row->area / (double)row->boxes : NAN),
			  cell_real(row->rated ? 100 * row->confidence / (double)row->rated : NAN),
			  cell_measured(row->first_offset), cell_measured(row->last_offset),
			  VIEW_CELL(view));
	}
	if (view->pipeline->detection_count)
		selection_cut(selection, table, 0, "detections", report);
	else
		pipeline_note_missing(view, "detections", "detections", "detections", report);
	table_tidy(table);
	if (objects < records)
		report_note(report,
			    "An object is recorded at each pad that it passes: these %" PRId64
			    " records are %" PRId64
			    " objects, counting each label at its busiest pad.",
			    records, objects);
	return NULL;
}

static bool has_detections(const struct view *view)
{
	return view->pipeline->detection_count;
}

const struct command pipeline_detections_command = {
	.name = "show-detections",
	.summary = "the objects that were detected, by label and pad",
	.help = "The filter is on labels and on \"element:pad\". Areas are shares of the picture.",
	.options = OPTIONS(LISTING_OPTIONS),
	.needs = PART_BIT(PART_PIPELINE),
	.run_each = show_detections_add,
	.shows = has_detections,
};
