#include "console/pipeline/commands.h"

#define ROUTES_IN_STEPS 4

static const struct table_column route_columns[] = {
	{ "source", "from" },
	{ "sink", "to" },
	{ "count", "buffers", UNIT_COUNT },
	{ "mean_ns", "mean", UNIT_NS },
	{ "p50_ns", "p50", UNIT_NS },
	{ "p95_ns", "p95", UNIT_NS },
	{ "p99_ns", "p99", UNIT_NS },
	{ "max_ns", "max", UNIT_NS },
	{ "in_sink_mean_ns", "then in the sink", UNIT_NS },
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

struct ranked_route {
	const struct latency_route *route;
	struct figures latency;
};

static int by_median(const void *a, const void *b)
{
	const struct ranked_route *left = a, *right = b;
	if (left->latency.p50 != right->latency.p50)
		return left->latency.p50 < right->latency.p50 ? 1 : -1;
	return strverscmp(left->route->sink->name, right->route->sink->name);
}

static void add_finding(const struct view *view, const struct ranked_route *row,
			struct report *report)
{
	STRBUF(text);
	strbuf_addf(&text, "A buffer takes %s from %s to %s (median)", TIME_TEXT(row->latency.p50),
		    row->route->origin->element->name, row->route->sink->name);
	AUTO_FREE const struct pad **pads = route_pads(view->pipeline, row->route);
	const struct element *longest = NULL;
	double longest_ns = 0;
	for (size_t i = 1; pads && pads[i]; i++) {
		struct figures held = series_sums(&pads[i]->held, view->window);
		if (figures_mean(&held) > longest_ns) {
			longest_ns = figures_mean(&held);
			longest = pads[i]->element;
		}
	}
	if (longest && row->latency.sum > 0)
		strbuf_addf(&text, "; on average it spends %s of its time %sin %s",
			    PERCENT_TEXT(fmin(100 * longest_ns / figures_mean(&row->latency), 100)),
			    longest->role == ROLE_QUEUE ? "waiting " : "", longest->name);
	report_finding(report, "%s.", strbuf_text(&text));
}

static bool is_later_branch(const struct pad *pad)
{
	for (size_t i = 0; pad->element->role != ROLE_QUEUE && pad->element->pads[i] != pad; i++) {
		if (pad->element->pads[i]->link)
			return true;
	}
	return false;
}

static void add_steps(const struct view *view, const struct ranked_route *row,
		      enum audience audience, struct report *report)
{
	const struct latency_route *route = row->route;
	AUTO_FREE const struct pad **pads = route_pads(view->pipeline, route);
	if (!pads || !pads[1])
		return;
	struct table *table = report_table(report, &step_schema);
	table->schema.audience = audience;
	table_set_title(table, "From %s to %s", route->origin->label, route->sink->name);
	struct cell source = cell_text(route->origin->label), sink = cell_text(route->sink->name);
	double whole_ns = figures_mean(&row->latency), rest_ns = whole_ns;
	for (size_t i = 1; pads[i]; i++) {
		struct figures held = series_figures(&pads[i]->held, view->window);
		double mean_ns = round(figures_mean(&held));
		rest_ns -= held.count ? mean_ns : 0;
		TABLE_ADD(table, source, sink, cell_text(pads[i]->element->name),
			  cell_real(mean_ns), CELL_SAMPLED(held, p50), CELL_SAMPLED(held, max),
			  cell_real(100 * mean_ns / whole_ns), VIEW_CELL(view));
		if (held.count && held.count < row->latency.count / 2 && audience == FOR_ALL)
			report_note(report,
				    "The time in %s rests on only %" PRId64
				    " buffer%s, where %" PRId64 " reached the sink.",
				    pads[i]->element->name, held.count, held.count == 1 ? "" : "s",
				    row->latency.count);
		if (mean_ns > whole_ns / 10 && is_later_branch(pads[i]))
			report_note(report,
				    "%s feeds its branches in turn: its time here includes waiting "
				    "for the others.",
				    pads[i]->element->name);
	}
	if (fabs(rest_ns) > whole_ns / 50)
		TABLE_ADD(table, source, sink, cell_text("(not attributed)"),
			  cell_real(round(rest_ns)), cell_omitted(), cell_omitted(),
			  cell_real(100 * rest_ns / whole_ns), VIEW_CELL(view));
}

static void add_notes(const struct view *view, const struct ranked_route *rows, size_t count,
		      struct report *report)
{
	if (count > ROUTES_IN_STEPS)
		report_note(report, "The %d slowest paths are broken down; a filter picks others.",
			    ROUTES_IN_STEPS);
	bool merges = false;
	for (size_t i = 0; i < count && !merges; i++) {
		for (size_t j = 0; j < i; j++)
			merges |= rows[i].route->sink == rows[j].route->sink;
	}
	if (merges && view->pipeline->origin == ORIGIN_LOG)
		report_warning(report, "after a mixer or muxer these tracers follow the input that "
				       "came last, so the others' latency is under-reported");
	for (size_t i = 0; i < count; i++) {
		const struct pad *origin = rows[i].route->origin;
		if (origin->element->role != ROLE_SOURCE) {
			report_note(report,
				    "A path starts at %s, whose buffers match none of its inputs.",
				    origin->label);
			break;
		}
	}
}

static struct error *show_latency_add(const struct query *query, const struct view *view,
				      struct report *report)
{
	struct selection selection = query_selection(query);
	const struct pipeline *pipeline = view->pipeline;
	AUTO_FREE struct ranked_route *rows = xcalloc(pipeline->route_count + 1, sizeof(*rows));
	size_t count = 0;
	for (size_t i = 0; i < pipeline->route_count; i++) {
		const struct latency_route *route = pipeline->routes[i];
		bool wanted = query_wants(query, route->origin->label) ||
			      query_wants(query, route->sink->name);
		rows[count] = (struct ranked_route){ route, series_figures(&route->latency,
									   view->window) };
		count += wanted && rows[count].latency.count;
	}
	qsort(rows, count, sizeof(*rows), by_median);
	if (count && rows->latency.samples)
		add_finding(view, rows, report);

	struct table *table = report_table(report, &route_schema);
	if (pipeline->route_count)
		count = selection_count(selection, count, "paths", report);
	else
		pipeline_note_missing(view, "latencies", "interlatency", "interlatency or latency",
				      report);
	for (const struct ranked_route *row = rows; row < rows + count; row++) {
		struct figures in_sink = series_sums(&row->route->in_sink, view->window);
		TABLE_ADD(table, cell_text(row->route->origin->label),
			  cell_text(row->route->sink->name), cell_int(row->latency.count),
			  cell_real(round(figures_mean(&row->latency))),
			  CELL_SAMPLED(row->latency, p50), CELL_SAMPLED(row->latency, p95),
			  CELL_SAMPLED(row->latency, p99), cell_int(row->latency.max),
			  cell_real(round(figures_mean(&in_sink))), VIEW_CELL(view));
	}
	table_tidy(table);
	for (size_t i = 0; i < count; i++)
		add_steps(view, &rows[i], i < ROUTES_IN_STEPS ? FOR_ALL : FOR_PROGRAMS, report);
	add_notes(view, rows, count, report);
	report_drop_repeats(report);
	return NULL;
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
		"broken down into the time that a buffer spends in each element on the way.",
	.options = OPTIONS(LISTING_OPTIONS),
	.needs = PART_BIT(PART_PIPELINE),
	.run_each = show_latency_add,
	.question = ASKS_LATENCY,
	.shows = applies,
};
