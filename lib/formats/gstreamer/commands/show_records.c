/* What a capture holds: show-records, show-prof, and the greeting. */
#include "formats/gstreamer/commands/commands.h"

#include "formats/pattern.h"

#include <inttypes.h>

static const struct table_column record_columns[] = {
	{ "record", "record" },	      { "key", "key" },
	{ "field", "field" },	      { "count", "count", UNIT_COUNT },
	{ "min", "min", UNIT_COUNT }, { "p50", "p50", UNIT_COUNT },
	{ "p95", "p95", UNIT_COUNT }, { "max", "max", UNIT_COUNT },
	{ "sum", "sum", UNIT_COUNT }, { 0 },
};
static const struct table_schema record_schema = { "records", record_columns };

static const struct table_column kind_columns[] = {
	{ "record", "record" },
	{ "count", "in the whole file", UNIT_COUNT },
	{ 0 },
};
static const struct table_schema kind_schema = { "record_counts", kind_columns };

static int by_key(const void *a, const void *b)
{
	const struct raw_series *left = a, *right = b;
	int order = strcmp(left->record, right->record);
	order = order ? order : strcmp(left->key, right->key);
	return order ? order : strcmp(left->field, right->field);
}

static struct cell cell_raw(const struct raw_series *raw, int64_t value)
{
	return raw->fractional ? cell_real((double)value / MILLION) : cell_int(value);
}

static struct error *add_records(const struct scene *scene, struct listing listing,
				 struct report *report)
{
	const struct pipeline *pipeline = scene->pipeline;
	AUTO_FREE struct raw_series *rows = xcalloc(pipeline->raw_count + 1, sizeof(*rows));
	for (size_t i = 0; i < pipeline->raw_count; i++)
		rows[i] = pipeline->raw[i];
	qsort(rows, pipeline->raw_count, sizeof(*rows), by_key);
	struct table *table = report_table(report, &record_schema);
	for (const struct raw_series *raw = rows; raw < rows + pipeline->raw_count; raw++) {
		bool record_matches, key_matches;
		TRY(pattern_match(listing.filter, raw->record, &record_matches));
		TRY(pattern_match(listing.filter, raw->key, &key_matches));
		if (!(record_matches || key_matches) || !listing_has_room(listing, table))
			continue;
		struct figures all = series_figures(raw->series, scene->window);
		if (all.count)
			TABLE_ADD(table, cell_text(raw->record), cell_text(raw->key),
				  cell_text(raw->field), cell_int(all.count),
				  cell_raw(raw, all.min), cell_raw(raw, all.p50),
				  cell_raw(raw, all.p95), cell_raw(raw, all.max),
				  cell_if(all.sum < SUM_LIMIT, cell_raw(raw, all.sum)));
	}
	table_tidy(table);

	table = report_table(report, &kind_schema);
	for (size_t i = 0; i < pipeline->record_kind_count; i++) {
		const struct record_count *kind = &pipeline->record_counts[i];
		bool wanted;
		TRY(pattern_match(listing.filter, kind->record, &wanted));
		if (wanted)
			TABLE_ADD(table, cell_text(kind->record), cell_int(kind->count));
	}
	table_tidy(table);
	if (pipeline->origin == ORIGIN_LOG)
		report_note(report, "These are the values as logged, some of which mislead; the "
				    "other commands correct them.");
	return NULL;
}

RUN_LISTING(run_records, add_records)

const struct command pipeline_records_command = {
	.name = "show-records",
	.summary = "a log's series exactly as the tracers wrote them",
	.help = "The filter is on the record's name and on the key. For the plugin's own files it\n"
		"counts the records of each kind.",
	.options = OPTIONS(LISTING_OPTIONS),
	.captures = 1,
	.run = run_records,
};

static const struct table_column profile_columns[] = {
	{ "label", .audience = FOR_PROGRAMS },
	{ "format", .audience = FOR_PROGRAMS },
	{ "complete", "Complete", UNIT_BOOL },
	{ "recorded_by", "Recorded by" },
	{ "program", "Program" },
	{ "gstreamer", "GStreamer" },
	{ "duration_ns", "Duration", UNIT_NS },
	{ "elements", "Elements", UNIT_COUNT },
	{ "links", "Links", UNIT_COUNT },
	{ "buffers_per_s", "Buffers a second", UNIT_NUMBER },
	{ "slowest_sink", "Slowest sink" },
	{ "records", "Records", UNIT_COUNT },
	{ "lost_records", "Lost", UNIT_COUNT },
	{ "other_lines", "Other lines", UNIT_COUNT },
	{ "skipped_lines", "Damaged lines", UNIT_COUNT },
	{ 0 },
};
static const struct table_schema profile_schema = { "profiles", profile_columns,
						    .layout = LAYOUT_RECORD };

static size_t count_elements(const struct pipeline *pipeline)
{
	size_t count = 0;
	for (size_t i = 0; i < pipeline->element_count; i++)
		count += pipeline->elements[i]->role != ROLE_BIN;
	return count;
}

void pipeline_facts_add(const struct scene *scene, struct report *report)
{
	static const char *const origins[] = {
		[ORIGIN_PLUGIN] = "boardprof plugin",
		[ORIGIN_LOG] = "debug log",
		[ORIGIN_DOT] = "graph dump",
	};
	const struct pipeline *pipeline = scene->pipeline;
	LOADS(loads, scene);
	const char *sink = NULL;
	double rate = slowest_output(scene, &loads, &sink);
	bool is_log = pipeline->origin == ORIGIN_LOG;
	struct table *table = report_table(report, &profile_schema);
	table_set_title(table, "%s", scene->label);
	TABLE_ADD(table, cell_text(scene->label), cell_text("gstreamer"),
		  cell_bool(pipeline->complete), cell_text(origins[pipeline->origin]),
		  cell_text(pipeline->program), cell_text(pipeline->version),
		  cell_if(pipeline->records,
			  cell_int(scene->window.last_ns - scene->window.first_ns)),
		  cell_int(count_elements(pipeline)),
		  cell_if(pipeline->link_count || !is_log, cell_int(pipeline->link_count)),
		  cell_real(rate), cell_text(sink), cell_int(pipeline->records),
		  cell_if(pipeline->origin == ORIGIN_PLUGIN, cell_int(pipeline->lost)),
		  cell_if(is_log, cell_int(pipeline->other_lines)),
		  cell_if(is_log, cell_int(pipeline->damaged_lines)));
	table_tidy(table);
}

static struct error *run_profile(const struct query *query, struct report *report)
{
	for (int side = 0; side < 2 && query->captures[side]; side++) {
		if (query_side(query) == !side)
			continue;
		struct scene scene;
		TRY(query_scene(query, side, &scene));
		pipeline_facts_add(&scene, report);
	}
	return NULL;
}

const struct command pipeline_profile_command = {
	.name = "show-prof",
	.summary = "what each capture holds",
	.options = OPTIONS(&option_p1, &option_p2),
	.captures = 1,
	.run = run_profile,
};

struct error *pipeline_greet(const struct query *query, struct report *report)
{
	for (int side = 0; side < 2 && query->captures[side]; side++) {
		struct scene scene;
		TRY(query_scene(query, side, &scene));
		LOADS(loads, &scene);
		const char *sink = NULL;
		double rate = slowest_output(&scene, &loads, &sink);
		report_heading(report, "p%d = %s%s", side + 1, scene.label,
			       scene.pipeline->complete ? "" : " (incomplete)");
		report_line(report, "  %zu elements, %" PRId64 " records",
			    count_elements(scene.pipeline), scene.pipeline->records);
		if (sink)
			report_line(report, "  %s buffers a second at %s",
				    quantity_text(rate, UNIT_NUMBER).text, sink);
	}
	report_note(report,
		    "\nTry %sbottleneck, show-elements, show-latency, graph, or help. Tab "
		    "completes; quit leaves.",
		    query->captures[1] ? "explain, " : "");
	return NULL;
}
