/* Where latency went. A span works until it ends or the next one begins, and what lies between two
 * is a wait, so the parts of a chain sum to its latency. */
#include "console/spans/commands.h"

#include "console/spans/blocked_by.h"

static const struct command_option option_worst = {
	.name = "worst",
	.help = "only the slowest frame",
};
static const struct command_option option_id = {
	.name = "id",
	.type = OPTION_INTEGER,
	.argument = "N",
	.help = "only the frames to which the program gave this id",
};

static const struct table_column columns[] = {
	LABEL_COLUMN,
	{ "channel", "channel" },
	{ "last_span", .audience = FOR_PROGRAMS },
	{ "name", "stage" },
	{ "count", "count", UNIT_COUNT, .use = USE_LOW },
	{ "wait_ns", "wait before", UNIT_NS, .use = USE_HIGH },
	{ "work_ns", "work", UNIT_NS, .use = USE_HIGH },
	{ "wait_total_ns", .unit = UNIT_NS, FOR_PROGRAMS },
	{ "work_total_ns", .unit = UNIT_NS, FOR_PROGRAMS },
	{ "share_pct", "share", UNIT_PERCENT },
	{ "running_ns", "running", UNIT_NS, FOR_PROGRAMS },
	{ "cpu_wait_ns", "CPU wait", UNIT_NS, FOR_PROGRAMS },
	{ "blocked_ns", "blocked", UNIT_NS, FOR_PROGRAMS },
	{ "unknown_ns", "unknown", UNIT_NS, FOR_PROGRAMS },
	{ "frame", .unit = UNIT_COUNT, FOR_PROGRAMS },
	{ "frame_id", .unit = UNIT_COUNT, FOR_PROGRAMS },
	{ 0 },
};
static const struct table_schema schema = { "critical_path", columns };
enum {
	FIRST_SPLIT_COLUMN = 10,
	FRAME_COLUMN = FIRST_SPLIT_COLUMN + SPAN_SPLITS,
};

struct stage {
	uint32_t name;
	int64_t count, wait_ns, work_ns;
	bool is_timed; /* not only instants */
	int64_t splits_ns[SPAN_SPLITS];
	int64_t spans_after; /* summed over the chains, which gives the order */
};

/* One channel's stages. */
struct path {
	const struct query *query;
	const struct join *join; /* NULL without the scheduler */
	const struct view *view;
	const struct chain *worst; /* NULL unless only that is wanted */
	const struct chain *last;  /* that was added */
	struct blockers *blockers;
	struct names keys;
	struct stage *stages;
	size_t count;
	int64_t frames, latency_ns;
};

static void add_chain(struct path *path, const struct chain *chain)
{
	const struct span_trace *trace = path->view->spans;
	uint32_t spans[CHAIN_MAX_SPANS];
	int64_t free_ns = chain->starts_ns[LATENCY_END_TO_END];
	for (size_t i = chain_walk(trace, chain->last, spans); i--;) {
		struct span work = *span_at(trace, spans[i]);
		if (i)
			work.end_ns = MIN(work.end_ns, span_at(trace, spans[i - 1])->start_ns);
		uint32_t index =
			names_intern(&path->keys, (const char *)&work.name, sizeof(work.name));
		struct stage *stage = index < path->count ? &path->stages[index]
							  : ARRAY_PUSH(path->stages, path->count);
		stage->name = work.name;
		stage->count++;
		stage->is_timed |= work.kind != SPAN_INSTANT;
		stage->spans_after += (int64_t)i;
		stage->wait_ns += work.start_ns - free_ns;
		stage->work_ns += span_duration(&work);
		if (path->join) {
			join_split(path->join, &work, stage->splits_ns);
			blockers_add(path->blockers, join_task(path->join, work.track), &work);
		}
		free_ns = work.end_ns;
	}
	path->last = chain;
	path->frames++;
	path->latency_ns += chain_latency(chain, LATENCY_END_TO_END);
}

static int by_place(const void *a, const void *b)
{
	const struct stage *left = a, *right = b;
	double difference = (double)right->spans_after / (double)right->count -
			    (double)left->spans_after / (double)left->count;
	return difference ? (difference > 0 ? 1 : -1)
			  : (left->name > right->name) - (left->name < right->name);
}

static struct cell per_frame(const struct path *path, int64_t ns)
{
	return cell_int((ns + path->frames / 2) / path->frames);
}

static void add_row(struct table *table, const struct path *path, const struct channel *channel,
		    const struct stage *stage)
{
	struct cell cells[FRAME_COLUMN + 2] = {
		cell_text(path->view->label),
		cell_text(channel->name),
		cell_text(channel->last_span),
		cell_text(names_text(&path->view->spans->names, stage->name)),
		cell_int(stage->count),
		per_frame(path, stage->wait_ns),
		cell_if(stage->is_timed, per_frame(path, stage->work_ns)),
		cell_int(stage->wait_ns),
		cell_if(stage->is_timed, cell_int(stage->work_ns)),
		cell_share(stage->wait_ns + stage->work_ns, path->latency_ns),
	};
	for (int part = 0; part < SPAN_SPLITS && path->join; part++) {
		cells[FIRST_SPLIT_COLUMN + part] = per_frame(path, stage->splits_ns[part]);
		if (part != SPLIT_UNKNOWN || stage->splits_ns[part])
			table->columns[FIRST_SPLIT_COLUMN + part].audience = FOR_ALL;
	}
	if (path->frames == 1) {
		cells[FRAME_COLUMN] = cell_int(path->last->frame);
		cells[FRAME_COLUMN + 1] = cell_if(path->last->has_id, cell_int(path->last->id));
	}
	table_add_row(table, cells, ARRAY_SIZE(cells));
}

static bool picks_frames(const struct query *query)
{
	return query_argument(query, &option_frame) || query_argument(query, &option_id) ||
	       query_argument(query, &option_worst);
}

/* "encoder of a.bpt, frame 1025 (number 22, at 2.5s)" */
static char *describe_path(const struct path *path, const struct channel *channel)
{
	const struct chain *chain = path->last;
	STRBUF(text);
	strbuf_adds(&text, channel->name);
	if (path->query->captures[1])
		strbuf_addf(&text, " of %s", path->view->label);
	if (path->frames > 1 || !picks_frames(path->query))
		return strbuf_take(&text);
	if (chain->has_id)
		strbuf_addf(&text, ", frame %" PRId64 " (number %" PRIu32 ", ", chain->id,
			    chain->frame);
	else
		strbuf_addf(&text, ", frame %" PRIu32 " (", chain->frame);
	strbuf_addf(
		&text, "at %s)",
		MOMENT_TEXT(chain->starts_ns[LATENCY_END_TO_END] - path->view->window.origin_ns));
	return strbuf_take(&text);
}

static void add_finding(const struct path *path, const struct channel *channel,
			struct report *report)
{
	const struct stage *largest = path->stages;
	int64_t wait_ns = 0;
	for (const struct stage *stage = path->stages; stage < path->stages + path->count;
	     stage++) {
		wait_ns += stage->wait_ns;
		if (MAX(stage->wait_ns, stage->work_ns) > MAX(largest->wait_ns, largest->work_ns))
			largest = stage;
	}
	double frames = (double)path->frames;
	STRBUF(basis);
	if (channel->broken > path->frames && !picks_frames(path->query))
		strbuf_addf(&basis, " That is of only %" PRId64 " of its %" PRId64 " frames.",
			    path->frames, path->frames + channel->broken);
	AUTO_FREE char *which = describe_path(path, channel);
	report_finding(
		report, "%s: %s%s, %s working and %s waiting; most goes to %s%s (%s).%s", which,
		TIME_TEXT(path->latency_ns / frames), path->frames > 1 ? " a frame" : "",
		TIME_TEXT((path->latency_ns - wait_ns) / frames), TIME_TEXT(wait_ns / frames),
		largest->wait_ns > largest->work_ns ? "the wait before " : "",
		names_text(&path->view->spans->names, largest->name),
		TIME_TEXT(MAX(largest->wait_ns, largest->work_ns) / frames), strbuf_text(&basis));
}

#define MAX_FINDINGS 8

static bool is_wanted(const struct query *query, const struct chain *chain)
{
	const struct argument *frame = query_argument(query, &option_frame);
	const struct argument *id = query_argument(query, &option_id);
	return (!frame || frame->integer == chain->frame) &&
	       (!id || (chain->has_id && id->integer == chain->id));
}

/* Of the channels that are asked for; NULL if they have none. */
static const struct chain *find_worst(const struct query *query, const struct chains *chains)
{
	const struct chain *worst = NULL;
	for (size_t c = 0; c < chains->channel_count; c++) {
		const struct channel *channel = &chains->channels[c];
		bool matches = query_matches(query, &option_channel, channel->name);
		for (size_t i = channel->begin; matches && i < channel->end; i++) {
			const struct chain *chain = &chains->items[i];
			if (is_wanted(query, chain) &&
			    (!worst || chain_latency(chain, LATENCY_END_TO_END) >
					       chain_latency(worst, LATENCY_END_TO_END)))
				worst = chain;
		}
	}
	return worst;
}

static void add_channel(struct path path, const struct chains *chains,
			const struct channel *channel, struct table *table,
			struct blocked_by *blocked_by)
{
	BLOCKERS(blockers, path.view->spans, path.join ? path.join->sched : NULL);
	path.blockers = &blockers;
	for (size_t i = channel->begin; i < channel->end && !interrupt_count(); i++) {
		const struct chain *chain = &chains->items[i];
		if (path.worst ? chain == path.worst : is_wanted(path.query, chain))
			add_chain(&path, chain);
	}
	if (path.count && path.frames) {
		qsort(path.stages, path.count, sizeof(*path.stages), by_place);
		for (size_t i = 0; i < path.count; i++)
			add_row(table, &path, channel, &path.stages[i]);
		bool tells = blocked_by->findings->count < MAX_FINDINGS;
		if (tells)
			add_finding(&path, channel, blocked_by->findings);
		blocked_by_add(blocked_by, &blockers,
			       (struct blocked_path){ path.view->label, channel->name, path.frames,
						      path.latency_ns, tells });
	}
	names_deinit(&path.keys);
	free(path.stages);
}

static struct error *run(const struct query *query, struct report *report)
{
	AUTO(report) *findings = report_create();
	AUTO(report) *rest = report_create();
	struct table *table = report_sided_table(rest, &schema, query->views.count);
	struct blocked_by blocked_by = { findings, rest, query->views.count };
	FOR_EACH_VIEW(view, &query->views) {
		JOIN(join);
		bool joins = join_scheduler_if_any(query, view, &join, rest);
		struct path path = { query, joins ? &join : NULL, view };
		CHAINS(chains);
		TRY(query_some_chains(query, path.view, &chains));
		if (query_argument(query, &option_worst))
			path.worst = find_worst(query, &chains);
		for (size_t channel = 0; channel < chains.channel_count; channel++) {
			if (query_matches(query, &option_channel, chains.channels[channel].name))
				add_channel(path, &chains, &chains.channels[channel], table,
					    &blocked_by);
		}
		if (chains.broken)
			report_warning(rest, "%s: broken chains, which are left out: %" PRId64,
				       path.view->label, chains.broken);
	}
	if (!table->row_count && query_argument(query, &option_id))
		return error_new(
			"no frame has the id %s; \"chain-latency frames\" lists the whole ones",
			query_text(query, &option_id, ""));
	if (!table->row_count)
		return error_new("no whole chain is left; \"chain-latency frames\" lists them");
	report_take(report, findings, ITEMS_ALL);
	report_take(report, rest, ITEMS_ALL);
	report_note(report, "Times are means for a frame. Work is time inside a span, also if its "
			    "thread was asleep.");
	return NULL;
}

const struct command critical_path_command = {
	.name = "critical-path",
	.summary = "where a frame's latency went: working against waiting",
	.help = "Splits each channel's end-to-end latency into the time inside each stage and\n"
		"the wait before it. With the run's scheduler trace, the work is split further,\n"
		"and a blocked stretch is followed into the thread and the span that ended it.",
	.options = OPTIONS(&option_frame, &option_worst, &option_id, &option_channel, &option_last),
	.needs = PART_BIT(PART_SPANS),
	.run = run,
	.question = ASKS_CAUSE,
	.shows = has_links,
};
