#include "console/pipeline/commands.h"

static const struct command_option option_nested = {
	.name = "nested",
	.help = "list bins too, each with its members below it and their sums",
};

enum order {
	BY_TOTAL,
	BY_CPU,
	BY_BUSY,
	BY_MEDIAN,
	BY_MAX,
	BY_NAME,
	BY_MEAN,
	BY_COUNT,
};

static const struct command_option option_order = {
	.name = "s",
	.type = OPTION_CHOICE,
	.help = "the order (default: total)",
	.choices = CHOICES("total", "cpu", "busy", "p50", "max", "name", "mean", "count"),
};

static const struct table_column columns[] = {
	{ NULL, "element", .audience = FOR_PEOPLE },
	{ "element", .audience = FOR_PROGRAMS, .also = "name" },
	{ "type", "type", .use = USE_LOW },
	{ "role", .audience = FOR_PROGRAMS },
	{ "bin", .audience = FOR_PROGRAMS },
	{ "count", "count", UNIT_COUNT },
	{ "mean_ns", "mean", UNIT_NS, FOR_PROGRAMS },
	{ "p50_ns", "p50", UNIT_NS },
	{ "p95_ns", "p95", UNIT_NS, FOR_PROGRAMS },
	{ "p99_ns", "p99", UNIT_NS },
	{ "max_ns", "max", UNIT_NS },
	{ "total_ns", "total", UNIT_NS },
	{ "busy_pct", "busy", UNIT_PERCENT },
	{ "cpu_ns", "CPU", UNIT_NS, .also = "cpu_total_ns" },
	{ "cpu_share_pct", "CPU share", UNIT_PERCENT },
	{ "wait_ns", "waiting", UNIT_NS, FOR_PROGRAMS },
	{ "cpu_wait_ns", .unit = UNIT_NS, .audience = FOR_PROGRAMS },
	{ "worker_cpu_ns", .unit = UNIT_NS, .audience = FOR_PROGRAMS },
	{ "lost_packets", .unit = UNIT_COUNT, .audience = FOR_PROGRAMS },
	{ "buffers_in", .unit = UNIT_COUNT, .audience = FOR_PROGRAMS },
	{ "buffers_out", .unit = UNIT_COUNT, .audience = FOR_PROGRAMS },
	{ "in_bytes", "in", UNIT_BYTES },
	{ "out_bytes", "out", UNIT_BYTES },
	{ "dropped", .unit = UNIT_COUNT, .audience = FOR_PROGRAMS },
	{ NULL, "dropped", UNIT_COUNT, FOR_PEOPLE, .use = USE_HIGH },
	VIEW_COLUMN,
	{ 0 },
};
static const struct table_schema schema = { "elements", columns };

static const char *const role_names[] = {
	[ROLE_OTHER] = "filter", [ROLE_SOURCE] = "source", [ROLE_SINK] = "sink",
	[ROLE_QUEUE] = "queue",	 [ROLE_BIN] = "bin",
};

struct ranked_element {
	const struct load *load;
	double key;
	bool wanted;
};

struct ranking {
	const struct view *view;
	const struct loads *loads;
	struct ranked_element *rows;
	struct table *table;
};

/* Its calls; where those were not timed, its buffers. */
static int64_t count_of(const struct load *load)
{
	if (series_exists(&load->element->work))
		return load->calls.count;
	return load->element->role == ROLE_SINK ? load->buffers_in : load->buffers_out;
}

static double key_of(const struct load *load, enum order order)
{
	switch (order) {
	case BY_TOTAL:
		return (double)load->wall_ns;
	case BY_CPU:
		return (double)load->cpu_ns;
	case BY_BUSY:
		return isnan(load->busy_pct) ? -1 : load->busy_pct;
	case BY_MEDIAN:
		return load->calls.samples ? (double)load->calls.p50 : -1;
	case BY_MAX:
		return load->calls.count ? (double)load->calls.max : -1;
	case BY_MEAN:
		return load->calls.count ? figures_mean(&load->calls) : -1;
	case BY_COUNT:
		return (double)count_of(load);
	default:
		return 0;
	}
}

static int by_key(const void *a, const void *b)
{
	const struct ranked_element *left = a, *right = b;
	if (left->key != right->key)
		return left->key < right->key ? 1 : -1;
	return strverscmp(left->load->element->name, right->load->element->name);
}

static bool counts_losses(const struct pipeline *pipeline, const struct element *element)
{
	for (size_t i = 0; element->receives && i < element->pad_count; i++) {
		if (text_after(text_or(element->pads[i]->caps, ""), "application/x-rtp"))
			return pipeline->counts_drops && !pipeline->is_version_1;
	}
	return element->lost_packets.count;
}

static void add_row(const struct ranking *ranking, const struct load *load, int depth)
{
	const struct element *element = load->element;
	const struct figures *calls = &load->calls;
	int64_t dropped = load_drops(load);
	AUTO_FREE char *shown = xasprintf("%*s%s", 2 * depth, "", element->name);
	struct cell row[] = {
		cell_text(shown),
		cell_text(element->name),
		cell_text(element->factory),
		cell_text(role_names[element->role]),
		cell_text(element->bin ? element->bin->name : NULL),
		cell_measured(count_of(load)),
		cell_if(calls->count,
			cell_int((calls->sum + calls->count / 2) / MAX(calls->count, 1))),
		CELL_SAMPLED(*calls, p50),
		CELL_SAMPLED(*calls, p95),
		CELL_SAMPLED(*calls, p99),
		cell_if(calls->samples || calls->max, cell_int(calls->max)),
		cell_measured(load->wall_ns),
		cell_real(load->busy_pct),
		cell_measured(load->cpu_ns),
		cell_if(load->cpu_ns != NOT_SET, cell_share(load->cpu_ns, ranking->loads->cpu_ns)),
		cell_measured(load->wait_ns),
		cell_measured(load->cpu_wait_ns),
		cell_measured(load->worker_cpu_ns),
		cell_if(counts_losses(ranking->view->pipeline, element),
			cell_int(load->lost_packets)),
		cell_measured(load->buffers_in),
		cell_measured(load->buffers_out),
		element->role == ROLE_SOURCE ? cell_omitted() : cell_measured(load->bytes_in),
		element->role == ROLE_SINK ? cell_omitted() : cell_measured(load->bytes_out),
		cell_if(dropped || ranking->view->pipeline->counts_drops, cell_int(dropped)),
		dropped ? cell_int(dropped) : cell_omitted(),
		VIEW_CELL(ranking->view),
	};
	for (size_t i = 0; i < ARRAY_SIZE(row) && element->role == ROLE_BIN; i++)
		row[i] = row[i].kind == CELL_NONE ? cell_omitted() : row[i];
	table_add_row(ranking->table, row, ARRAY_SIZE(row));
}

static bool is_within(const struct element *element, const struct element *bin)
{
	while (element && element != bin)
		element = element->bin;
	return element;
}

static void add_members(const struct ranking *ranking, const struct element *bin, int depth)
{
	for (size_t i = 0; i < ranking->loads->count; i++) {
		const struct element *element = ranking->rows[i].load->element;
		if (element->bin != bin)
			continue;
		bool wanted = ranking->rows[i].wanted;
		for (size_t j = 0;
		     !wanted && element->role == ROLE_BIN && j < ranking->loads->count; j++)
			wanted = ranking->rows[j].wanted &&
				 is_within(ranking->rows[j].load->element, element);
		if (wanted)
			add_row(ranking, ranking->rows[i].load, depth);
		if (element->role == ROLE_BIN)
			add_members(ranking, element, depth + 1);
	}
}

static void add_notes(const struct view *view, const struct loads *loads, struct report *report)
{
	if (!loads->measured) {
		pipeline_note_missing(view, "processing times", "proctime",
				      "proctime or latency(flags=element)", report);
		return;
	}
	for (const struct load *load = loads->items; load < loads->items + loads->count; load++) {
		if (load->worker_cpu_ns > 0)
			report_note(report,
				    "The CPU time of %s includes %s in its %zu worker thread%s.",
				    load->element->name, TIME_TEXT(load->worker_cpu_ns),
				    load->element->workers, load->element->workers == 1 ? "" : "s");
	}
	if (view->pipeline->origin != ORIGIN_LOG)
		return;
	bool has_queue = false;
	for (size_t i = 0; i < loads->count; i++) {
		const struct element *element = loads->items[i].element;
		has_queue |= element->role == ROLE_QUEUE;
		if (element->clipped)
			report_note(report,
				    "The logged times of %s include other elements' work, and are "
				    "cut to the gaps between its thread's records.",
				    element->name);
	}
	if (has_queue)
		report_note(report, "The time logged for a queue is no work, and is left out; "
				    "show-queues gives the true wait.");
	report_note(report, "A log has wall times only, and none for sources, sinks or elements "
			    "with several pads.");
}

static struct error *add_process(const struct query *query, const struct view *view,
				 struct report *report)
{
	struct selection selection = query_selection(query);
	enum order order = query_integer(query, &option_order, BY_TOTAL);
	bool nested = query_argument(query, &option_nested);
	LOADS(loads, view);
	AUTO_FREE struct ranked_element *rows = xcalloc(loads.count + 1, sizeof(*rows));
	for (size_t i = 0; i < loads.count; i++) {
		rows[i] =
			(struct ranked_element){ &loads.items[i], key_of(&loads.items[i], order) };
		rows[i].wanted = query_wants(query, loads.items[i].element->name);
	}
	qsort(rows, loads.count, sizeof(*rows), by_key);
	struct ranking ranking = { view, &loads, rows, report_table(report, &schema) };
	if (nested)
		add_members(&ranking, NULL, 0);
	for (size_t i = 0; i < loads.count && !nested; i++) {
		if (rows[i].wanted && rows[i].load->element->role != ROLE_BIN)
			add_row(&ranking, rows[i].load, 0);
	}
	selection_cut(selection, ranking.table, 0, "elements", report);
	table_tidy(ranking.table);
	add_notes(view, &loads, report);
	return NULL;
}

static struct error *show_elements_add(const struct query *query, const struct view *view,
				       struct report *report)
{
	return for_each_process(query, view, add_process, report);
}

const struct command pipeline_elements_command = {
	.name = "show-elements",
	.summary = "rank the elements by processing time",
	.help = "Times are an element's own: without what it pushed into, and without waiting for\n"
		"input, a queue, the clock or a CPU. Busy is that time's share of the element's\n"
		"run. Much time with little CPU means waiting for a device or for other threads.",
	.options = OPTIONS(LISTING_OPTIONS, &option_order, &option_nested),
	.needs = PART_BIT(PART_PIPELINE),
	.run_each = show_elements_add,
	.question = ASKS_COSTS,
};
