/*
 * An element limits a pipeline when it is hardly ever idle. Queues never do: what looks like their
 * time belongs to what lies behind them. Short of that, an element is blamed for drops if it stalls
 * for longer than buffers take to arrive.
 */
#include "console/pipeline/commands.h"

#define BUSY_PCT 80
#define FULL_PCT 50
#define LEAST_CALLS 3
#define LEAST_RUN_SHARE 0.5 /* a burst at the start limits nothing */
#define LEAST_DROP_SHARE 0.01
#define NAMES_IN_A_SENTENCE 4

static const struct table_column columns[] = {
	{ "element" },
	{ "reason" },
	{ "kind" },
	{ "busy_pct", .unit = UNIT_PERCENT },
	{ "mean_ns", .unit = UNIT_NS },
	{ "interval_ns", .unit = UNIT_NS },
	{ "cpu_pct", .unit = UNIT_PERCENT },
	{ "dropped", .unit = UNIT_COUNT },
	VIEW_COLUMN,
	{ 0 },
};
static const struct table_schema schema = { "bottleneck", columns, FOR_PROGRAMS };

struct inquiry {
	const struct view *view;
	const struct loads *loads;
	struct report *report;
	struct table *table;
	bool *explained; /* by element: its drops have been put down to something */
	const struct element *first;
};

static bool can_be_blamed(const struct load *load)
{
	return load->element->role != ROLE_QUEUE && load->element->role != ROLE_BIN &&
	       load->calls.count >= LEAST_CALLS && !isnan(load->busy_pct);
}

static bool ran_throughout(const struct inquiry *inquiry, const struct load *load)
{
	return (double)load->active_ns >= LEAST_RUN_SHARE * (double)inquiry->loads->active_ns;
}

static double interval_ns(const struct load *load)
{
	return (double)load->active_ns / (double)load->calls.count;
}

static double mean_ns(const struct load *load)
{
	return (double)load->wall_ns / (double)load->calls.count;
}

static double cpu_pct(const struct load *load)
{
	return load->cpu_ns == NOT_SET || load->wall_ns <= 0
		       ? NAN
		       : fmin(100.0 * (double)load->cpu_ns / (double)load->wall_ns, 100);
}

static void add_drops(struct strbuf *text, const struct load *load)
{
	strbuf_addf(text, "%s dropped %" PRId64 " buffers %s", load->element->name,
		    load_unwanted_drops(load),
		    load->drops[DROP_FULL] ? "because it was full" : "that came too late");
}

static void add_queue_evidence(const struct inquiry *inquiry, const struct element *queue)
{
	struct window window = inquiry->view->window;
	for (size_t i = 0; i < queue->pad_count; i++) {
		double full_pct = pad_fill(queue->pads[i], inquiry->view).full_pct;
		struct figures wait = series_figures(&queue->pads[i]->held, window);
		if (!(full_pct >= FULL_PCT))
			continue;
		report_note(inquiry->report, "%s, in front of it, is full %s of the time%s%s.",
			    queue->name, PERCENT_TEXT(full_pct),
			    wait.samples ? ", and buffers wait there for " : "",
			    wait.samples ? TIME_TEXT(wait.p50) : "");
		return;
	}
}

/* Returns how many buffers were dropped on its account. */
static int64_t add_evidence(struct inquiry *inquiry, const struct load *load)
{
	const struct pipeline *pipeline = inquiry->view->pipeline;
	AUTO_FREE bool *feeding = elements_reached(pipeline, load->element, false, true);
	AUTO_FREE bool *before = elements_reached(pipeline, load->element, false, false);
	AUTO_FREE bool *after = elements_reached(pipeline, load->element, true, false);
	int64_t dropped = 0;
	for (size_t i = 0; i < inquiry->loads->count; i++) {
		const struct load *other = &inquiry->loads->items[i];
		if (feeding[i] && other->element->role == ROLE_QUEUE)
			add_queue_evidence(inquiry, other->element);
		if (inquiry->explained[i] ||
		    !((before[i] && other->drops[DROP_FULL]) ||
		      ((before[i] || after[i]) && other->drops[DROP_LATE])))
			continue;
		STRBUF(text);
		add_drops(&text, other);
		report_note(inquiry->report, "%s.", strbuf_text(&text));
		inquiry->explained[i] = true;
		dropped = sum_add(dropped, load_unwanted_drops(other));
	}
	if (!isnan(cpu_pct(load)))
		report_note(inquiry->report, "%s is on a CPU for %s of that time%s.",
			    load->element->name, PERCENT_TEXT(cpu_pct(load)),
			    cpu_pct(load) < 50
				    ? ": it mostly sleeps, or waits for a device or a CPU"
				    : "");
	return dropped;
}

static void blame(struct inquiry *inquiry, const struct load *load, const char *kind,
		  const char *reason)
{
	report_finding(inquiry->report, "%s is %s bottleneck: %s.", load->element->name,
		       inquiry->first ? "another" : "the", reason);
	inquiry->first = inquiry->first ? inquiry->first : load->element;
	int64_t dropped = add_evidence(inquiry, load);
	TABLE_ADD(inquiry->table, cell_text(load->element->name), cell_text(reason),
		  cell_text(kind), cell_real(load->busy_pct), cell_real(round(mean_ns(load))),
		  cell_real(round(interval_ns(load))), cell_real(cpu_pct(load)),
		  cell_if(dropped || inquiry->view->pipeline->counts_drops, cell_int(dropped)),
		  VIEW_CELL(inquiry->view));
}

static int by_time(const void *a, const void *b)
{
	const struct load *left = *(const struct load *const *)a;
	const struct load *right = *(const struct load *const *)b;
	if (left->wall_ns != right->wall_ns)
		return left->wall_ns < right->wall_ns ? 1 : -1;
	return (left > right) - (left < right);
}

/* Those that can be blamed, the one with most time first, then a NULL. */
static const struct load **rank_suspects(const struct loads *loads)
{
	const struct load **suspects = xcalloc(loads->count + 1, sizeof(*suspects));
	size_t count = 0;
	for (size_t i = 0; i < loads->count; i++) {
		if (can_be_blamed(&loads->items[i]))
			suspects[count++] = &loads->items[i];
	}
	qsort(suspects, count, sizeof(*suspects), by_time);
	return suspects;
}

static void blame_busy(struct inquiry *inquiry, const struct load *load)
{
	AUTO_FREE char *reason = xasprintf("busy %s of the time, taking %s for a buffer every %s",
					   PERCENT_TEXT(load->busy_pct), TIME_TEXT(mean_ns(load)),
					   TIME_TEXT(interval_ns(load)));
	blame(inquiry, load, "throughput", reason);
}

/* A full queue points downstream, as far as the next queue. Lateness points upstream. */
static void look_into_drops(struct inquiry *inquiry, const struct load *dropper,
			    const struct load *const *suspects)
{
	bool full = dropper->drops[DROP_FULL];
	AUTO_FREE bool *near =
		elements_reached(inquiry->view->pipeline, dropper->element, full, full);
	double arrivals = (double)MAX(dropper->buffers_in, load_unwanted_drops(dropper));
	double arrival_ns = (double)dropper->active_ns / arrivals;
	STRBUF(text);
	add_drops(&text, dropper);
	while (*suspects && !near[(*suspects)->element->index])
		suspects++;
	const struct load *suspect = *suspects;
	if (!suspect || (double)load_unwanted_drops(dropper) < LEAST_DROP_SHARE * arrivals ||
	    (double)MAX(suspect->calls.p99, suspect->calls.p50) <= arrival_ns) {
		report_note(inquiry->report,
			    "%s, but no one element is slow enough to be the cause.",
			    strbuf_text(&text));
		return;
	}
	strbuf_addf(&text, "; %s takes up to %s for one, and one arrives every %s",
		    suspect->element->name, TIME_TEXT(suspect->calls.max), TIME_TEXT(arrival_ns));
	blame(inquiry, suspect, "drops", strbuf_text(&text));
}

/* Elements that share a thread take turns, so together they can fill it. */
static bool note_full_thread(const struct inquiry *inquiry, const struct load *const *suspects)
{
	for (const struct load *const *lead = suspects; *lead; lead++) {
		uint64_t thread = (*lead)->element->thread;
		STRBUF(names);
		double busy_pct = 0;
		size_t count = 0;
		for (const struct load *const *each = lead; thread && *each; each++) {
			if ((*each)->element->thread != thread || !ran_throughout(inquiry, *each))
				continue;
			busy_pct += (*each)->busy_pct;
			if (count++ < NAMES_IN_A_SENTENCE)
				strbuf_addf(&names, "%s%s %s", count > 1 ? ", " : "",
					    (*each)->element->name,
					    PERCENT_TEXT((*each)->busy_pct));
		}
		if (busy_pct < BUSY_PCT)
			continue;
		report_finding(inquiry->report,
			       "But %zu elements share a thread, and keep it busy %s of the time "
			       "(%s%s): a queue between them would let them work at once.",
			       count, PERCENT_TEXT(fmin(busy_pct, 100)), strbuf_text(&names),
			       count > NAMES_IN_A_SENTENCE ? ", ..." : "");
		return true;
	}
	return false;
}

static void note_pace(const struct inquiry *inquiry)
{
	const struct element *live = NULL, *synced = NULL;
	for (size_t i = 0; i < inquiry->loads->count; i++) {
		const struct element *element = inquiry->loads->items[i].element;
		live = !live && element->live && element->role == ROLE_SOURCE ? element : live;
		synced = !synced && element->synced ? element : synced;
	}
	if (live)
		report_note(inquiry->report, "%s is live, and sets the pace.", live->name);
	else if (synced)
		report_note(inquiry->report, "%s waits for the clock, which sets the pace.",
			    synced->name);
	else if (inquiry->view->pipeline->origin == ORIGIN_LOG)
		report_note(inquiry->report,
			    "The clock may set the pace, or a source, sink or mixer, whose time a "
			    "log lacks; GST_TRACERS=boardprof measures those too.");
}

static void say_none(const struct inquiry *inquiry, const struct load *const *suspects)
{
	const struct load *busiest = NULL;
	for (const struct load *const *each = suspects; *each; each++) {
		if (ran_throughout(inquiry, *each) &&
		    (!busiest || (*each)->busy_pct > busiest->busy_pct))
			busiest = *each;
	}
	if (busiest)
		report_finding(inquiry->report,
			       "No element is a bottleneck: the busiest, %s, works %s of the time.",
			       busiest->element->name, PERCENT_TEXT(busiest->busy_pct));
	else
		report_finding(inquiry->report,
			       "No element is a bottleneck: none works for most of the run.");
	if (!note_full_thread(inquiry, suspects))
		note_pace(inquiry);
}

static void say_unknown(const struct inquiry *inquiry)
{
	const struct view *view = inquiry->view;
	if (inquiry->loads->measured) {
		report_finding(
			inquiry->report,
			"Too few buffers passed to find a bottleneck; record for longer, or widen the range.");
		return;
	}
	report_finding(inquiry->report, "The bottleneck cannot be told from %s.", view->label);
	pipeline_note_missing(view, "processing times", "proctime",
			      "proctime (GstShark), latency(flags=pipeline+element) or boardprof",
			      inquiry->report);
}

const struct element *bottleneck_add(const struct view *view, const struct loads *loads,
				     struct report *report)
{
	AUTO_FREE bool *explained = xcalloc(loads->count + 1, sizeof(*explained));
	AUTO_FREE const struct load **suspects = rank_suspects(loads);
	AUTO(report) *blamed = report_create();
	struct inquiry inquiry = { view, loads, blamed, report_table(report, &schema), explained };
	for (const struct load **each = suspects; *each; each++) {
		if ((*each)->busy_pct >= BUSY_PCT && ran_throughout(&inquiry, *each))
			blame_busy(&inquiry, *each);
	}
	for (size_t i = 0; i < loads->count; i++) {
		if (load_unwanted_drops(&loads->items[i]) && !explained[i])
			look_into_drops(&inquiry, &loads->items[i], suspects);
	}
	inquiry.report = report;
	if (!*suspects)
		say_unknown(&inquiry);
	else if (!inquiry.first)
		say_none(&inquiry, suspects);
	report_take(report, blamed, ITEMS_ALL);
	return inquiry.first;
}

static struct error *add_view(const struct query *query, const struct view *view,
			      struct report *report)
{
	(void)query;
	LOADS(loads, view);
	bottleneck_add(view, &loads, report);
	return NULL;
}

const struct command pipeline_bottleneck_command = {
	.name = "bottleneck",
	.summary = "name the element that limits throughput or causes drops",
	.help = "That is an element, other than a queue, that is busy at least 80% of the time\n"
		"through at least half of the run, or one whose stalls make others drop buffers.\n"
		"If the pipeline behaves differently at different times, narrow it with range.",
	.needs = PART_BIT(PART_PIPELINE),
	.run_each = add_view,
	.question = ASKS_CAUSE,
	.shows = has_records,
};
