/* Where latency went. A span works until it ends or the next one begins, and what lies between two
 * is a wait, so the parts of a chain sum to its latency. */
#include "console/spans/commands.h"

static const struct table_column columns[] = {
	LABEL_COLUMN,
	{ "channel", "channel" },
	{ "last_span", .audience = FOR_PROGRAMS },
	{ "name", "stage" },
	{ "count", "count", UNIT_COUNT },
	{ "wait_ns", "wait before", UNIT_NS },
	{ "work_ns", "work", UNIT_NS },
	{ "wait_total_ns", .unit = UNIT_NS, FOR_PROGRAMS },
	{ "work_total_ns", .unit = UNIT_NS, FOR_PROGRAMS },
	{ "share_pct", "share", UNIT_PERCENT },
	{ "running_ns", "running", UNIT_NS, FOR_PROGRAMS },
	{ "cpu_wait_ns", "CPU wait", UNIT_NS, FOR_PROGRAMS },
	{ "blocked_ns", "blocked", UNIT_NS, FOR_PROGRAMS },
	{ "unknown_ns", "unknown", UNIT_NS, FOR_PROGRAMS },
	{ 0 },
};
static const struct table_schema schema = { "critical_path", columns };
enum {
	FIRST_SPLIT_COLUMN = 10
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
		if (path->join)
			join_split(path->join, &work, stage->splits_ns);
		free_ns = work.end_ns;
	}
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
	struct cell cells[FIRST_SPLIT_COLUMN + SPAN_SPLITS] = {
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
	table_add_row(table, cells, ARRAY_SIZE(cells));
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
	if (channel->broken > path->frames && !query_argument(path->query, &option_frame))
		strbuf_addf(&basis, " That is of only %" PRId64 " of its %" PRId64 " frames.",
			    path->frames, path->frames + channel->broken);
	bool labelled = path->query->captures[1];
	report_finding(
		report, "%s%s%s: %s%s, %s working and %s waiting; most goes to %s%s (%s).%s",
		channel->name, labelled ? " of " : "", labelled ? path->view->label : "",
		TIME_TEXT(path->latency_ns / frames), path->frames > 1 ? " a frame" : "",
		TIME_TEXT((path->latency_ns - wait_ns) / frames), TIME_TEXT(wait_ns / frames),
		largest->wait_ns > largest->work_ns ? "the wait before " : "",
		names_text(&path->view->spans->names, largest->name),
		TIME_TEXT(MAX(largest->wait_ns, largest->work_ns) / frames), strbuf_text(&basis));
}

#define MAX_FINDINGS 8

static void add_channel(struct path path, const struct chains *chains,
			const struct channel *channel, struct table *table, struct report *findings)
{
	const struct argument *frame = query_argument(path.query, &option_frame);
	for (size_t i = channel->begin; i < channel->end && !interrupt_count(); i++) {
		if (!frame || frame->integer == chains->items[i].frame)
			add_chain(&path, &chains->items[i]);
	}
	if (path.count && path.frames) {
		qsort(path.stages, path.count, sizeof(*path.stages), by_place);
		for (size_t i = 0; i < path.count; i++)
			add_row(table, &path, channel, &path.stages[i]);
		if (findings->count < MAX_FINDINGS)
			add_finding(&path, channel, findings);
	}
	names_deinit(&path.keys);
	free(path.stages);
}

static struct error *run(const struct query *query, struct report *report)
{
	AUTO(report) *findings = report_create();
	AUTO(report) *rest = report_create();
	struct table *table = report_sided_table(rest, &schema, query->views.count);
	FOR_EACH_VIEW(view, &query->views) {
		JOIN(join);
		bool joins = join_scheduler_if_any(query, view, &join, rest);
		struct path path = { query, joins ? &join : NULL, view };
		CHAINS(chains);
		TRY(query_some_chains(query, path.view, &chains));
		for (size_t channel = 0; channel < chains.channel_count; channel++) {
			if (query_matches(query, &option_channel, chains.channels[channel].name))
				add_channel(path, &chains, &chains.channels[channel], table,
					    findings);
		}
		if (chains.broken)
			report_warning(rest, "%s: broken chains, which are left out: %" PRId64,
				       path.view->label, chains.broken);
	}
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
		"the wait before it. With the run's scheduler trace, the work is split further.",
	.options = OPTIONS(&option_frame, &option_channel, &option_last),
	.needs = PART_BIT(PART_SPANS),
	.run = run,
	.question = ASKS_CAUSE,
	.shows = has_links,
};
