/* list-buffers and show-detections: the records that describe single buffers. */
#include "formats/gstreamer/commands/commands.h"

#include "formats/pattern.h"

#include <inttypes.h>

#define BUFFERS_AT_THE_PROMPT 50

static const struct table_column buffer_columns[] = {
	{ "time_ns", .unit = UNIT_NS, .audience = FOR_PROGRAMS },
	{ NULL, "time", .audience = FOR_PEOPLE },
	{ "pad", "pad" },
	{ "pts_ns", .unit = UNIT_NS, .audience = FOR_PROGRAMS },
	{ NULL, "PTS", .audience = FOR_PEOPLE },
	{ "dts_ns", .unit = UNIT_NS, .audience = FOR_PROGRAMS },
	{ NULL, "DTS", .audience = FOR_PEOPLE },
	{ "duration_ns", "duration", UNIT_NS },
	{ "offset", "offset", UNIT_COUNT },
	{ "bytes", "bytes", UNIT_COUNT },
	{ "flags", "flags" },
	{ 0 },
};
static const struct table_schema buffer_schema = { "buffers", buffer_columns };

struct buffer_list {
	struct scene scene;
	const struct buffer_row **rows;
	size_t count;
	struct short_text time, pts, dts;
	struct strbuf flags;
};

static void buffer_list_destroy(struct buffer_list *list)
{
	if (!list)
		return;
	strbuf_deinit(&list->flags);
	free(list->rows);
	free(list);
}
DEFINE_AUTO(buffer_list)

static void release_list(void *list)
{
	buffer_list_destroy(list);
}

static struct cell cell_seconds(int64_t ns, struct short_text *room)
{
	*room = seconds_text(ns);
	return cell_if(ns != NOT_SET, cell_text(room->text));
}

static void fill_buffer(void *context, size_t index, struct cell *cells)
{
	struct buffer_list *list = context;
	const struct buffer_row *row = list->rows[index];
	int64_t time_ns = row->at_ns - list->scene.window.origin_ns;
	strbuf_truncate(&list->flags, 0);
	buffer_flags_add(&list->flags, row->flags);
	const struct cell filled[] = {
		cell_int(time_ns),
		cell_seconds(time_ns, &list->time),
		cell_text(list->scene.pipeline->pads[row->pad]->label),
		cell_measured(row->pts_ns),
		cell_seconds(row->pts_ns, &list->pts),
		cell_measured(row->dts_ns),
		cell_seconds(row->dts_ns, &list->dts),
		cell_measured(row->duration_ns),
		cell_measured(row->offset),
		cell_measured(row->bytes),
		cell_if(row->bytes != NOT_SET, cell_text(strbuf_text(&list->flags))),
	};
	memcpy(cells, filled, sizeof(filled));
}

static int by_time(const void *a, const void *b)
{
	const struct buffer_row *left = *(const struct buffer_row *const *)a;
	const struct buffer_row *right = *(const struct buffer_row *const *)b;
	if (left->at_ns != right->at_ns)
		return left->at_ns < right->at_ns ? -1 : 1;
	return (left > right) - (left < right);
}

static struct error *run_buffers(const struct query *query, struct report *report)
{
	AUTO(buffer_list) *list = xcalloc(1, sizeof(*list));
	TRY(query_scene(query, query_side(query), &list->scene));
	const struct pipeline *pipeline = list->scene.pipeline;
	AUTO_FREE bool *wanted = xcalloc(pipeline->pad_count + 1, sizeof(*wanted));
	bool has_lists = false;
	for (size_t i = 0; i < pipeline->pad_count; i++) {
		TRY(pattern_match(query_listing(query).filter, pipeline->pads[i]->label,
				  &wanted[i]));
		has_lists |= wanted[i] && pipeline->pads[i]->opaque_lists;
	}
	const struct buffer_row *rows = pipeline->buffers.data;
	list->rows = xcalloc(pipeline->buffer_count + 1, sizeof(*list->rows));
	for (size_t i = 0; i < pipeline->buffer_count; i++) {
		if (wanted[rows[i].pad] && window_has(list->scene.window, rows[i].at_ns))
			list->rows[list->count++] = &rows[i];
	}
	qsort(list->rows, list->count, sizeof(*list->rows), by_time);

	int64_t usual = query->workspace->interactive ? BUFFERS_AT_THE_PROMPT : 0;
	size_t shown = limit_rows(list->count, query_integer(query, &option_limit, usual));
	struct table *table = report_table(report, &buffer_schema);
	table->schema.audience = shown ? FOR_ALL : FOR_PROGRAMS;
	if (!pipeline->buffer_count)
		scene_note_missing(&list->scene, "records of single buffers", "buffer",
				   "buffer or stats", report);
	else if (shown < list->count)
		report_note(report, "The first %zu of %zu; n=0 lists all.", shown, list->count);
	else if (!shown)
		report_note(report, "No buffer matches.");
	if (has_lists)
		report_note(report, "Rows without values are buffer lists, of which the tracer "
				    "logged nonsense.");
	table_set_source(table,
			 (struct row_source){ shown, fill_buffer, TAKE(list), release_list });
	return NULL;
}

const struct command pipeline_buffers_command = {
	.name = "list-buffers",
	.summary = "each buffer at each pad, with its timestamps, size and flags",
	.help = "In order of time. The filter is on \"element:pad\".",
	.options = OPTIONS(LISTING_OPTIONS),
	.captures = 1,
	.run = run_buffers,
};

static const struct table_column detection_columns[] = {
	{ "label", "label" },
	{ "pad", "pad" },
	{ "count", "objects", UNIT_COUNT },
	{ "per_buffer", "per buffer", UNIT_NUMBER },
	{ "mean_area_pct", "mean area", UNIT_PERCENT },
	{ "mean_confidence_pct", "confidence", UNIT_PERCENT },
	{ "first_offset", "first offset", UNIT_COUNT },
	{ "last_offset", "last offset", UNIT_COUNT },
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

static struct sighting *find_sightings(const struct scene *scene, size_t *count)
{
	const struct pipeline *pipeline = scene->pipeline;
	const struct detection_row *rows = pipeline->detections.data;
	CLEANUP(names_deinit) struct names keys = { 0 };
	struct sighting *sightings = NULL;
	for (size_t i = 0; i < pipeline->detection_count; i++) {
		if (!window_has(scene->window, rows[i].at_ns))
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

struct error *show_detections_add(const struct scene *scene, struct listing listing,
				  struct report *report)
{
	size_t count = 0;
	AUTO_FREE struct sighting *sightings = find_sightings(scene, &count);
	struct table *table = report_table(report, &detection_schema);
	int64_t objects = 0, records = 0;
	const char *counted = NULL;
	for (size_t i = 0; i < count; i++) {
		const struct sighting *row = &sightings[i];
		bool label_matches, pad_matches;
		TRY(pattern_match(listing.filter, row->label, &label_matches));
		TRY(pattern_match(listing.filter, row->pad->label, &pad_matches));
		if (!label_matches && !pad_matches)
			continue;
		records += row->count;
		objects += row->label != counted ? row->count : 0;
		counted = row->label;
		int64_t buffers = pad_traffic(row->pad, scene->window).buffers;
		if (listing_has_room(listing, table))
			TABLE_ADD(
				table, cell_text(row->label), cell_text(row->pad->label),
				cell_int(row->count),
				cell_real(buffers > 0 ? (double)row->count / (double)buffers : NAN),
				cell_real(row->boxes ? 100 * row->area / (double)row->boxes : NAN),
				cell_real(row->rated ? 100 * row->confidence / (double)row->rated
						     : NAN),
				cell_measured(row->first_offset), cell_measured(row->last_offset));
	}
	table_tidy(table);
	if (!scene->pipeline->detection_count)
		scene_note_missing(scene, "detections", "detections", "detections", report);
	else if (!records)
		report_note(report, "No detection matches.");
	else if (objects < records)
		report_note(report,
			    "An object is recorded at each pad that it passes: these %" PRId64
			    " records are %" PRId64
			    " objects, counting each label at its busiest pad.",
			    records, objects);
	return NULL;
}

RUN_LISTING(run_detections, show_detections_add)

const struct command pipeline_detections_command = {
	.name = "show-detections",
	.summary = "the objects that were detected, by label and pad",
	.help = "The filter is on labels and on \"element:pad\". Areas are shares of the picture.",
	.options = OPTIONS(LISTING_OPTIONS),
	.captures = 1,
	.run = run_detections,
};
