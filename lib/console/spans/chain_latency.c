#include "console/spans/commands.h"

static const struct command_option option_each = {
	.name = "frames",
	.help = "list the frames, as n does; CSV and JSON always do",
};
static const struct command_option option_csv[LATENCIES] = {
	{ "e2e-csv", OPTION_FILE, "FILE", "write end-to-end latencies in SMT's layout" },
	{ "enc-csv", OPTION_FILE, "FILE", "write last-stage latencies in SMT's layout" },
};
static const char *const metrics[LATENCIES] = { "end_to_end", "last_stage" };

static const struct table_column columns[] = {
	LABEL_COLUMN,
	{ "channel", "channel" },
	{ "last_span", "ends in" },
	{ "metric", "latency", .in_words = true },
	{ "count", "frames", UNIT_COUNT, .use = USE_LOW },
	{ "broken", "broken", UNIT_COUNT, .use = USE_LOW },
	{ "total_ns", .unit = UNIT_NS, FOR_PROGRAMS },
	STATS_COLUMNS,
	{ 0 },
};
static const struct table_schema schema = { "chain_latency", columns };

static const struct table_column frame_columns[] = {
	LABEL_COLUMN,
	{ "channel", "channel" },
	{ "last_span", "ends in" },
	{ "frame", "frame", UNIT_COUNT },
	{ "frame_id", "id", UNIT_COUNT },
	MOMENT_COLUMN,
	{ "end_to_end_ns", "end to end", UNIT_NS },
	{ "last_stage_ns", "last stage", UNIT_NS },
	{ 0 },
};
static const struct table_schema frame_schema = { "chain_frames", frame_columns, FOR_PROGRAMS };

struct latency_tables {
	struct table *channels, *frames;
};

static void add_channel(struct latency_tables tables, const struct view *view,
			const struct chains *chains, uint32_t index)
{
	const struct channel *channel = &chains->channels[index];
	struct cell label = cell_text(view->label), name = cell_text(channel->name);
	for (enum chain_latency which = 0; which < LATENCIES; which++) {
		struct duration_stats times = chains_stats(chains, index, which);
		int64_t count = times.count;
		if (which == LATENCY_LAST_STAGE && !channel->has_last_stage)
			times = (struct duration_stats){ 0 };
		TABLE_ADD(tables.channels, label, name, cell_text(channel->last_span),
			  cell_text(metrics[which]), cell_int(count), cell_int(channel->broken),
			  STATS_CELL(times, total_ns), STATS_CELLS(times));
	}
	for (size_t i = channel->begin; i < channel->end; i++) {
		const struct chain *chain = &chains->items[i];
		int64_t start_ns = chain->starts_ns[LATENCY_END_TO_END] - view->window.origin_ns;
		TABLE_ADD(tables.frames, label, name, cell_text(channel->last_span),
			  cell_int(chain->frame),
			  chain->has_id ? cell_int(chain->id) : cell_omitted(), cell_int(start_ns),
			  cell_int(chain_latency(chain, LATENCY_END_TO_END)),
			  cell_if(channel->has_last_stage,
				  cell_int(chain_latency(chain, LATENCY_LAST_STAGE))));
	}
}

static void add_remarks(const struct view *view, const struct chains *chains, struct report *report)
{
	if (chains->broken)
		report_warning(report,
			       "%s: broken chains, which are left out: %" PRId64
			       ". A span of theirs is missing, or events were lost meanwhile",
			       view->label, chains->broken);
	if (chains->unfinished)
		report_note(report,
			    "%s: outputs that no span took, such as dropped frames: %" PRId64 ".",
			    view->label, chains->unfinished);
	if (view->spans->source == SOURCE_MEDIAPIPE)
		report_note(report,
			    "MediaPipe's chains run from a source's finish to a sink's start.");
}

static struct error *add_side(const struct query *query, const struct view *view,
			      struct latency_tables tables, struct report *report)
{
	CHAINS(chains);
	TRY(query_some_chains(query, view, &chains));
	size_t matched = 0, first = tables.frames->row_count;
	for (uint32_t i = 0; i < chains.channel_count; i++) {
		bool matches = query_matches(query, &option_channel, chains.channels[i].name);
		if (matches)
			add_channel(tables, view, &chains, i);
		matched += matches;
	}
	selection_count((struct selection){ query_argument(query, &option_channel) }, matched,
			"channels", report);
	if (tables.frames->schema.audience == FOR_ALL && tables.frames->row_count > first)
		selection_cut((struct selection){ .limit = query_long_selection(query).limit },
			      tables.frames, first, "frames", report);
	add_remarks(view, &chains, report);
	for (enum chain_latency which = 0; which < LATENCIES; which++) {
		const char *path;
		if (!query_argument(query, &option_csv[which]))
			continue;
		if (query->captures[1] && query_side(query) < 0)
			return error_new("%s holds one trace; add p1 or p2",
					 option_csv[which].name);
		TRY(query_destination(query, &option_csv[which], NULL, &path));
		TRY(save_smt_csv(view, &chains, which, path));
		report_note(report, "Wrote %s.", path);
	}
	return NULL;
}

static struct error *run(const struct query *query, struct report *report)
{
	struct latency_tables tables;
	tables.channels = report_sided_table(report, &schema, query->views.count);
	tables.frames = report_sided_table(report, &frame_schema, query->views.count);
	if (query_argument(query, &option_each) || query_argument(query, &option_limit))
		tables.frames->schema.audience = FOR_ALL;
	FOR_EACH_VIEW(view, &query->views)
		TRY(add_side(query, view, tables, report));
	table_hide_if_empty(tables.channels);
	return NULL;
}

const struct command chain_latency_command = {
	.name = "chain-latency",
	.alias = "latency",
	.summary = "each frame's latency through a pipeline, by channel",
	.help = "A chain follows the links back from a frame's last span to its first. End to\n"
		"end is from the first one's start to the last one's end. The last stage is the\n"
		"last span, and in SMT's traces the encoding together with the wait for it.",
	.options = OPTIONS(&option_each, &option_limit, &option_channel, &option_last,
			   &option_csv[0], &option_csv[1]),
	.needs = PART_BIT(PART_SPANS),
	.run = run,
	.question = ASKS_LATENCY,
	.shows = has_links,
};
