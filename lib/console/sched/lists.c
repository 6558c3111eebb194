/* list-latency and task-states: a row for each sample or state, computed as it is shown. */
#include "console/sched/commands.h"

#include "stats/order.h"

struct sched_listing {
	struct view view;
	struct sched_sample *samples;
	struct sched_piece *pieces;
	size_t count;
	size_t *order; /* NULL for that of time */
};

static void listing_deinit(void *context)
{
	struct sched_listing *listing = context;
	free(listing->samples);
	free(listing->pieces);
	free(listing->order);
}

#define LISTING_COLUMNS                                                                            \
	{ "label", .audience = FOR_PROGRAMS }, { "pid", .audience = FOR_PROGRAMS }, MOMENT_COLUMN
#define STEP_COLUMNS                                                                               \
	{ "cpu", "cpu", UNIT_COUNT }, { "waker_pid", .audience = FOR_PROGRAMS },                   \
	{                                                                                          \
		"waker", "woken by"                                                                \
	}

static const struct table_column sample_columns[] = {
	LISTING_COLUMNS,
	{ "metric", "metric" },
	{ "duration_ns", "duration", UNIT_NS },
	STEP_COLUMNS,
	{ 0 },
};
static const struct table_column state_columns[] = {
	LISTING_COLUMNS, { "state", "state" }, { "duration_ns", "duration", UNIT_NS }, STEP_COLUMNS,
	{ 0 },
};

/* @step may be NULL. */
static void fill_row(struct sched_listing *listing, int64_t start_ns, const char *what, int64_t ns,
		     const struct sched_step *step, struct cell *cells)
{
	const struct view *view = &listing->view;
	const struct sched_task *waker =
		step && step->state == SCHED_WOKEN ? &view->sched->tasks[step->waker] : NULL;
	const struct cell row[] = {
		cell_text(view->label),
		cell_tid(view->task),
		cell_int(start_ns - view->window.origin_ns),
		cell_text(what),
		cell_int(ns),
		step ? cell_int(step->cpu) : cell_omitted(),
		waker ? cell_tid(waker) : cell_omitted(),
		waker ? cell_text(waker->name) : cell_omitted(),
	};
	memcpy(cells, row, sizeof(row));
}

static void fill_sample(void *context, size_t row, struct cell *cells)
{
	struct sched_listing *listing = context;
	const struct sched_sample *sample =
		&listing->samples[listing->order ? listing->order[row] : row];
	fill_row(listing, sample->first->start_ns, sched_metric_keys[sample->metric], sample->ns,
		 sample->first, cells);
}

static void fill_piece(void *context, size_t row, struct cell *cells)
{
	struct sched_listing *listing = context;
	const struct sched_piece *piece =
		&listing->pieces[listing->order ? listing->order[row] : row];
	bool has_cpu = piece->state != SCHED_UNKNOWN && piece->state != SCHED_BLOCKED;
	fill_row(listing, piece->start_ns, sched_piece_name(piece), piece->end_ns - piece->start_ns,
		 has_cpu ? piece->step : NULL, cells);
}

static void order_by_duration(struct sched_listing *listing)
{
	AUTO_FREE int64_t *keys = xcalloc(listing->count + 1, sizeof(*keys));
	for (size_t i = 0; i < listing->count; i++)
		keys[i] = listing->samples
				  ? listing->samples[i].ns
				  : listing->pieces[i].end_ns - listing->pieces[i].start_ns;
	listing->order = order_falling(keys, listing->count);
}

/* The table owns @listing. */
static void add_listing(const struct query *query, const struct views *views,
			struct sched_listing *listing, bool of_samples, struct report *report)
{
	static const struct table_schema schemas[] = { { "states", state_columns },
						       { "samples", sample_columns } };
	if (listing->count && query_integer(query, &option_list_order, 0))
		order_by_duration(listing);
	struct table *table = report_table(report, &schemas[of_samples]);
	table_set_title(table, "%s", view_title(views, &listing->view).text);
	size_t shown = selection_count(query_long_selection(query), listing->count,
				       schemas[of_samples].name, report);
	table_set_source(table, (struct row_source){ shown, of_samples ? fill_sample : fill_piece,
						     listing, listing_deinit });
	table_hide_if_empty(table);
}

static int by_start(const void *a, const void *b)
{
	const struct sched_sample *left = a, *right = b;
	if (left->first != right->first)
		return left->first < right->first ? -1 : 1;
	return (int)left->metric - (int)right->metric;
}

static struct error *list_latency(const struct query *query, struct report *report)
{
	struct views views;
	TRY(query_task_views(query, &views));
	int64_t metric = query_integer(query, &sched_option_metric, ALL_METRICS);
	FOR_EACH_VIEW(view, &views) {
		struct sched_listing *listing = xcalloc(1, sizeof(*listing));
		listing->view = *view;
		struct sample_walk walk = sample_walk(view->task, view->window);
		for (struct sched_sample sample; sample_walk_next(&walk, &sample);) {
			if ((metric == ALL_METRICS || metric == sample.metric) &&
			    sample.ns > views.threshold_ns)
				*ARRAY_PUSH(listing->samples, listing->count) = sample;
		}
		if (listing->count)
			qsort(listing->samples, listing->count, sizeof(*listing->samples),
			      by_start);
		add_listing(query, &views, listing, true, report);
	}
	note_missing_wakeups(&views, report);
	return NULL;
}

static void add_totals(const struct views *views, struct report *report)
{
	static const char *const names[] = { "unknown", "running", "woken", "preempted",
					     "blocked" };
	static const struct table_column columns[] = {
		LABEL_COLUMN,
		{ "state", "in all" },
		{ "total_ns", "time", UNIT_NS },
		{ "share_pct", "share", UNIT_PERCENT },
		{ 0 },
	};
	static const struct table_schema schema = { "state_totals", columns };
	struct table *table = report_sided_table(report, &schema, views->count);
	FOR_EACH_VIEW(view, views) {
		struct window window = view->window;
		struct sched_times times =
			sched_task_times(view->sched, view->task, window.first_ns, window.last_ns);
		for (size_t i = 1; i <= SCHED_STATES; i++) {
			size_t state = i % SCHED_STATES;
			bool measured = state != SCHED_WOKEN || view->sched->has_wakeups;
			TABLE_ADD(table, cell_text(view->label), cell_text(names[state]),
				  cell_if(measured, cell_int(times.ns[state])),
				  cell_if(measured, cell_share(times.ns[state],
							       window.last_ns - window.first_ns)));
		}
	}
}

static struct error *task_states(const struct query *query, struct report *report)
{
	struct views views;
	TRY(query_task_views(query, &views));
	FOR_EACH_VIEW(view, &views) {
		struct sched_listing *listing = xcalloc(1, sizeof(*listing));
		listing->view = *view;
		struct sched_walk walk = sched_walk(view->sched, view->task, view->window.first_ns,
						    view->window.last_ns);
		for (struct sched_piece piece; sched_walk_next(&walk, &piece);)
			*ARRAY_PUSH(listing->pieces, listing->count) = piece;
		add_listing(query, &views, listing, false, report);
	}
	add_totals(&views, report);
	note_missing_wakeups(&views, report);
	return NULL;
}

const struct command sched_list_latency_command = {
	.name = "list-latency",
	.summary = "list a thread's samples",
	.help = "Each row gives the time at which the sample begins. With a threshold, only those\n"
		"over it are listed.",
	.options = OPTIONS(&sched_option_task, &sched_option_metric, &option_threshold,
			   &option_list_order, &option_limit),
	.needs = PART_BIT(PART_SCHED),
	.run = list_latency,
	.question = ASKS_EVENTS,
	.check = check_switches,
};

const struct command sched_task_states_command = {
	.name = "task-states",
	.summary = "list the states that a thread went through",
	.help = "\"woken\" and \"preempted\" both wait for a CPU. \"unknown\" is the time before the\n"
		"thread's first event, and around lost events.",
	.options = OPTIONS(&sched_option_task, &option_list_order, &option_limit),
	.needs = PART_BIT(PART_SCHED),
	.run = task_states,
	.question = ASKS_EVENTS,
	.check = check_switches,
};
