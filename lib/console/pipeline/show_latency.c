#include "console/pipeline/commands.h"

#include "base/clock.h"

#define ROUTES_IN_STEPS 4
#define NOTABLE_NS (5 * NS_PER_MS) /* before or after a path */

static const struct table_column route_columns[] = {
	{ "source", "from" },
	{ "sink", "to" },
	{ "via", "via" },
	{ "count", "buffers", UNIT_COUNT, .use = USE_LOW },
	{ "mean_ns", "mean", UNIT_NS },
	{ "p50_ns", "p50", UNIT_NS },
	{ "p95_ns", "p95", UNIT_NS, .use = USE_LOW },
	{ "p99_ns", "p99", UNIT_NS },
	{ "max_ns", "max", UNIT_NS },
	{ "in_sink_mean_ns", "then in the sink", UNIT_NS },
	{ "age_p50_ns", "age p50", UNIT_NS },
	{ "age_p99_ns", .unit = UNIT_NS, .audience = FOR_PROGRAMS },
	{ "age_max_ns", .unit = UNIT_NS, .audience = FOR_PROGRAMS },
	{ "trail_ends_at", "trail ends at" },
	{ "partial", .unit = UNIT_BOOL, .audience = FOR_PROGRAMS },
	VIEW_COLUMN,
	{ 0 },
};
static const struct table_schema route_schema = { "latencies", route_columns };

static const struct table_column step_columns[] = {
	{ "source", .audience = FOR_PROGRAMS },
	{ "sink", .audience = FOR_PROGRAMS },
	{ "element", "element" },
	{ "mean_ns", "mean", UNIT_NS },
	{ "p50_ns", "p50", UNIT_NS },
	{ "max_ns", "max", UNIT_NS },
	{ "share_pct", "share", UNIT_PERCENT },
	VIEW_COLUMN,
	{ 0 },
};
static const struct table_schema step_schema = { "latency_steps", step_columns };

struct ranked_path {
	const struct buffer_path *path;
	struct figures latency, age;
};

/* A whole way that is unknown matters more than a known part of it. */
static int rank_of(const struct buffer_path *path)
{
	return path->is_tail ? 0 : path->trail_ends_at ? 1 : 2;
}

static int by_median(const void *a, const void *b)
{
	const struct ranked_path *left = a, *right = b;
	if (rank_of(left->path) != rank_of(right->path))
		return rank_of(right->path) - rank_of(left->path);
	if (left->latency.p50 != right->latency.p50)
		return left->latency.p50 < right->latency.p50 ? 1 : -1;
	return strverscmp(left->path->sink->name, right->path->sink->name);
}

/* A timestamp in the future is no time of capture. */
static bool has_age(const struct ranked_path *row)
{
	return row->age.samples && row->age.p50 >= row->latency.p50 - NS_PER_MS && row->age.p50 > 0;
}

/* NULL for a path within one process. */
static char *name_crossing(const struct buffer_path *path)
{
	return path->sender ? xasprintf("%s -> %s", path->sender_route->sink->name,
					path->route->origin->element->name)
			    : NULL;
}

static void add_finding(const struct ranked_path *row, const struct path_steps *steps,
			struct report *report)
{
	const struct buffer_path *path = row->path;
	STRBUF(text);
	strbuf_addf(&text, "A buffer takes %s from %s to %s (median)", TIME_TEXT(row->latency.p50),
		    path->origin->element->name, path->sink->name);
	const struct path_step *longest = NULL;
	double whole_ns = 0;
	for (const struct path_step *step = steps->items; step < steps->items + steps->count;
	     step++) {
		if (step->mean_ns > (longest ? longest->mean_ns : 0))
			longest = step;
		whole_ns += isnan(step->mean_ns) ? 0 : step->mean_ns;
	}
	if (!steps->add_up)
		whole_ns = fmax(whole_ns, figures_mean(&row->latency));
	if (longest)
		strbuf_addf(&text, "; on average it spends %s of its time ",
			    PERCENT_TEXT(100 * longest->mean_ns / whole_ns));
	if (longest && longest->pad)
		strbuf_addf(&text, "%sin %s",
			    longest->pad->element->role == ROLE_QUEUE ? "waiting " : "",
			    longest->pad->element->name);
	else if (longest)
		strbuf_addf(&text, "between %s and %s", path->sender_route->sink->name,
			    path->route->origin->element->name);
	report_finding(report, "%s.", strbuf_text(&text));
}

static void add_age(const struct view *view, const struct ranked_path *row, struct report *report)
{
	const struct buffer_path *path = row->path;
	const char *source = path->origin->element->name;
	int64_t before_ns = row->age.p50 - row->latency.p50;
	if (has_age(row) && before_ns >= MAX(NOTABLE_NS, row->latency.p50 / 10))
		report_finding(
			report,
			"By its timestamp a frame is %s old at %s: it was %s old already when %s "
			"pushed it.",
			TIME_TEXT(row->age.p50), path->sink->name, TIME_TEXT(before_ns), source);
	else if (row->age.samples && !has_age(row))
		report_note(report,
			    "The age of a frame is unknown: %s stamps it with a time to come.",
			    source);
	else if (view->pipeline->is_version_1 && path->origin->element->live &&
		 (path->origin->element->application || !path->origin->element->receives))
		report_note(
			report,
			"How old a frame already is when %s pushes it cannot be told: the plugin "
			"that wrote this file did not record it.",
			source);
}

static void add_wait_for_application(const struct view *view, const struct ranked_path *row,
				     struct report *report)
{
	const struct element *sink = row->path->sink;
	struct figures taken = series_figures(&sink->taken, view->window);
	if (sink->takes_unseen)
		report_note(report, "How long a buffer then waits in %s cannot be told: %s.",
			    sink->name, why_takes_are_unseen(view->pipeline));
	else if (taken.samples && taken.p50 >= MAX(NOTABLE_NS, row->latency.p50 / 10))
		report_finding(report, "A buffer then waits %s in %s for the application (median).",
			       TIME_TEXT(taken.p50), sink->name);
}

static bool is_later_branch(const struct pad *pad)
{
	for (size_t i = 0; pad->element->role != ROLE_QUEUE && pad->element->pads[i] != pad; i++) {
		if (pad->element->pads[i]->link && !pad->element->receives &&
		    pad->element->input_count == 1)
			return true;
	}
	return false;
}

static bool splits_buffers(const struct pad *pad)
{
	const struct element *element = pad->element;
	return element->role == ROLE_OTHER && element->input_count == 1 &&
	       pad->parent_count > element->inputs[0]->from->pushes.count * 3 / 2;
}

static void add_steps(const struct view *view, const struct ranked_path *row,
		      const struct path_steps *steps, enum audience audience, struct report *report)
{
	const struct buffer_path *path = row->path;
	if (!steps->count)
		return;
	struct table *table = report_table(report, &step_schema);
	table->schema.audience = audience;
	table_set_title(table, "From %s to %s", path->origin->label, path->sink->name);
	struct cell source = cell_text(path->origin->label), sink = cell_text(path->sink->name);
	AUTO_FREE char *crossing = name_crossing(path);
	double sum_ns = 0;
	for (size_t i = 0; i < steps->count; i++)
		sum_ns += isnan(steps->items[i].mean_ns) ? 0 : steps->items[i].mean_ns;
	double rest_ns = steps->add_up ? 0 : figures_mean(&row->latency) - sum_ns;
	bool overlap = rest_ns < -sum_ns / 50;
	rest_ns = rest_ns > sum_ns / 50 ? rest_ns : 0;
	double whole_ns = overlap ? NAN : sum_ns + rest_ns;
	for (const struct path_step *step = steps->items; step < steps->items + steps->count;
	     step++) {
		struct figures held = series_figures(&step->held, view->window);
		const char *name = step->pad ? step->pad->element->name : crossing;
		TABLE_ADD(table, source, sink, cell_text(name), cell_real(round(step->mean_ns)),
			  CELL_SAMPLED(held, p50), CELL_SAMPLED(held, max),
			  cell_real(100 * step->mean_ns / whole_ns), VIEW_CELL(view));
		if (held.count && held.count < row->latency.count / 2 && audience == FOR_ALL)
			report_note(report,
				    "The time in %s rests on only %" PRId64
				    " buffer%s, where %" PRId64 " reached the sink.",
				    name, held.count, held.count == 1 ? "" : "s",
				    row->latency.count);
		if (step->pad && step->mean_ns > whole_ns / 10 && is_later_branch(step->pad))
			report_note(report,
				    "%s feeds its branches in turn: its time here includes waiting "
				    "for the others.",
				    name);
		else if (step->pad && step->mean_ns > whole_ns / 10 && splits_buffers(step->pad))
			report_note(
				report,
				"%s sends each buffer on in pieces: its time here includes waiting "
				"for the earlier ones to be taken.",
				name);
	}
	if (rest_ns > 0)
		TABLE_ADD(table, source, sink, cell_text("(not attributed)"),
			  cell_real(round(rest_ns)), cell_omitted(), cell_omitted(),
			  cell_real(100 * rest_ns / whole_ns), VIEW_CELL(view));
	if (overlap && audience == FOR_ALL)
		report_note(
			report,
			"The shares from %s to %s are unknown: the times that are logged for its "
			"elements are not of the same buffers.",
			path->origin->label, path->sink->name);
}

static void add_origin_notes(const struct view *view, const struct buffer_path *path,
			     struct report *report)
{
	const struct element *origin = path->origin->element;
	if (path->trail_ends_at)
		report_finding(report,
			       "The latency from %s to %s is unknown: the trail ends at %s, whose "
			       "output cannot be matched to its input.",
			       origin->name, path->sink->name, path->trail_ends_at->name);
	else if (!path->latency.count)
		report_note(report,
			    "%s pushes straight into %s, so there is no latency between them.",
			    origin->name, path->sink->name);
	else if (path->is_tail)
		report_note(report, "The figures from %s are of the rest of the way only.",
			    origin->name);
	else if (origin->role != ROLE_SOURCE && !origin->receives)
		report_note(report, "A path starts at %s, %s.", path->origin->label,
			    view->pipeline->origin == ORIGIN_PLUGIN
				    ? "which makes frames of bytes that have no timestamps"
				    : "whose buffers match none of its inputs");
	if (path->sender && path->sender != view->pipeline)
		report_note(report,
			    "%s and %s are in %s (pid %" PRId64 "), which sends to this one.",
			    origin->name, path->sender_route->sink->name, path->sender->program,
			    path->sender->pid);
}

static void add_notes(const struct view *view, const struct ranked_path *rows, size_t count,
		      struct report *report)
{
	if (count > ROUTES_IN_STEPS)
		report_note(report, "The %d slowest paths are broken down; a filter picks others.",
			    ROUTES_IN_STEPS);
	bool merges = false;
	for (size_t i = 0; i < count && !merges; i++) {
		for (size_t j = 0; j < i; j++)
			merges |= rows[i].path->sink == rows[j].path->sink;
	}
	if (merges && view->pipeline->origin == ORIGIN_LOG)
		report_warning(report, "after a mixer or muxer these tracers follow the input that "
				       "came last, so the others' latency is under-reported");
	for (size_t i = 0; i < view->pipeline->route_count && count; i++) {
		const struct latency_route *route = view->pipeline->routes[i];
		size_t extras = series_within(&route->in_sink, view->window).count;
		if (extras && route->origin->held.count && view->pipeline->origin == ORIGIN_PLUGIN)
			report_note(
				report,
				"Left out at %s: %zu buffer%s that %s added, or that match none of "
				"its inputs.",
				route->sink->name, extras, extras == 1 ? "" : "s",
				route->origin->element->name);
	}
}

static void add_row(const struct view *view, const struct ranked_path *row, struct table *table)
{
	const struct buffer_path *path = row->path;
	const struct figures *latency = &row->latency;
	struct figures in_sink = { 0 };
	if (path->route)
		in_sink = series_sums(&path->route->in_sink, view->window);
	AUTO_FREE char *crossing = name_crossing(path);
	bool aged = has_age(row);
	TABLE_ADD(table, cell_text(path->origin->label), cell_text(path->sink->name),
		  crossing ? cell_text(crossing) : cell_omitted(),
		  cell_if(path->route, cell_int(latency->count ? latency->count : in_sink.count)),
		  cell_real(round(figures_mean(latency))), CELL_SAMPLED(*latency, p50),
		  CELL_SAMPLED(*latency, p95), CELL_SAMPLED(*latency, p99),
		  CELL_SAMPLED(*latency, max), cell_real(round(figures_mean(&in_sink))),
		  cell_if(aged, cell_int(row->age.p50)), cell_if(aged, cell_int(row->age.p99)),
		  cell_if(aged, cell_int(row->age.max)),
		  path->trail_ends_at ? cell_text(path->trail_ends_at->name) : cell_omitted(),
		  cell_bool(path->is_tail), VIEW_CELL(view));
}

static struct error *add_process(const struct query *query, const struct view *view,
				 struct report *report)
{
	struct selection selection = query_selection(query);
	CLEANUP(buffer_paths_deinit) struct buffer_paths paths = { 0 };
	const struct pipeline *peers[2];
	for (int side = 0; side < 2; side++)
		peers[side] = query->captures[side] ? query->captures[side]->parts.pipeline : NULL;
	TRY(buffer_paths_find(view, peers, &paths));
	AUTO_FREE struct ranked_path *rows = xcalloc(paths.count + 1, sizeof(*rows));
	size_t count = 0;
	for (size_t i = 0; i < paths.count; i++) {
		const struct buffer_path *path = &paths.items[i];
		if (query_wants(query, path->origin->label) || query_wants(query, path->sink->name))
			rows[count++] =
				(struct ranked_path){ path,
						      series_figures(&path->latency, view->window),
						      series_figures(&path->ages, view->window) };
	}
	qsort(rows, count, sizeof(*rows), by_median);

	AUTO(report) *details = report_create();
	struct table *table = report_table(details, &route_schema);
	if (view->pipeline->route_count)
		count = selection_count(selection, count, "paths", details);
	else
		pipeline_note_missing(view, "latencies", "interlatency", "interlatency or latency",
				      details);
	AUTO(report) *notes = report_create();
	for (size_t i = 0; i < count; i++) {
		CLEANUP(path_steps_deinit) struct path_steps steps = { 0 };
		TRY(path_steps_find(view, rows[i].path, &steps));
		if (!i && rows->latency.samples && !rows->path->is_tail)
			add_finding(rows, &steps, notes);
		add_origin_notes(view, rows[i].path, notes);
		if (i < ROUTES_IN_STEPS) {
			add_age(view, &rows[i], notes);
			add_wait_for_application(view, &rows[i], notes);
		}
		add_row(view, &rows[i], table);
		add_steps(view, &rows[i], &steps, i < ROUTES_IN_STEPS ? FOR_ALL : FOR_PROGRAMS,
			  details);
	}
	table_tidy(table);
	add_notes(view, rows, count, notes);
	report_take(report, notes, ITEM_BIT(ITEM_FINDING));
	report_take(report, details, ITEMS_ALL);
	report_take(report, notes, ITEMS_ALL);
	report_drop_repeats(report);
	return NULL;
}

static struct error *show_latency_add(const struct query *query, const struct view *view,
				      struct report *report)
{
	return for_each_process(query, view, add_process, report);
}

static bool applies(const struct view *view)
{
	return view->pipeline->route_count;
}

const struct command pipeline_latency_command = {
	.name = "show-latency",
	.alias = "latency",
	.summary = "the time from each source to each sink, and where it goes",
	.help = "From the source's push to the arrival at the sink, slowest first. Each path is\n"
		"broken down into the time that a buffer spends in each element on the way. The\n"
		"age counts from a live source's timestamp instead. A path goes on from a sender on\n"
		"the same board, over RTP, UDP or shared memory, if that is in the same run or\n"
		"its capture is open too.",
	.options = OPTIONS(LISTING_OPTIONS),
	.needs = PART_BIT(PART_PIPELINE),
	.run_each = show_latency_add,
	.question = ASKS_LATENCY,
	.shows = applies,
};
