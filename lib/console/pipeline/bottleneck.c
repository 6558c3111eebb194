/*
 * An element limits a pipeline when it is hardly ever idle, and the pipeline misses its pace, if it
 * has one. Queues never do: what looks like their time belongs to what lies behind them. Short of
 * that, an element is blamed for drops if it stalls for longer than buffers take to arrive.
 */
#include "console/pipeline/bottleneck.h"

#define BUSY_PCT 80
#define FULL_PCT 50
#define LEAST_BACKLOG 5
#define LEAST_CALLS 3
#define NOTABLE_CPU_WAIT_PCT 20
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

static bool can_be_blamed(const struct load *load)
{
	return load->element->role != ROLE_QUEUE && load->element->role != ROLE_BIN &&
	       load->calls.count >= LEAST_CALLS && !isnan(load->busy_pct);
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
		       : fmin(100.0 * (double)load->cpu_ns / (double)load->wall_ns,
			      100.0 * (double)(1 + load->element->workers));
}

void bottleneck_add_drops(struct strbuf *text, const struct load *load)
{
	const struct element *element = load->element;
	/* An appsrc may only have marked where some are missing. */
	bool is_least = element->application && element->role == ROLE_SOURCE;
	bool are_packets = element->role == ROLE_QUEUE && !load->drops[DROP_FULL];
	strbuf_addf(text, "%s dropped %s%" PRId64 " %s%s %s", element->name,
		    is_least ? "at least " : "", load_overload_drops(load),
		    are_packets ? "packet" : "buffer", load_overload_drops(load) == 1 ? "" : "s",
		    load->drops[DROP_FULL] ? "because it was full" : "that came too late");
}

static void add_queue_evidence(const struct inquiry *inquiry, const struct element *queue)
{
	struct window window = inquiry->view->window;
	for (size_t i = 0; i < queue->pad_count; i++) {
		double full_pct = pad_fill(queue->pads[i], inquiry->view).full_pct;
		struct figures wait = series_figures(&queue->pads[i]->held, window);
		struct figures fill = series_sums(&queue->pads[i]->levels[LEVEL_BUFFERS], window);
		if (!(full_pct >= FULL_PCT)) {
			if (fill.max >= LEAST_BACKLOG)
				report_note(inquiry->report,
					    "Up to %" PRId64
					    " buffers pile up in %s, in front of it.",
					    fill.max, queue->name);
			continue;
		}
		report_note(inquiry->report,
			    "%s, in front of it, is full, or one buffer short, %s of the %s%s%s.",
			    queue->name, PERCENT_TEXT(full_pct),
			    inquiry->view->pipeline->origin == ORIGIN_LOG ? "times that one leaves"
									  : "time",
			    wait.samples ? "; the median wait there is " : "",
			    wait.samples ? TIME_TEXT(wait.p50) : "");
		return;
	}
}

/* CPU time of the process that no element accounts for; NOT_SET if that is unknown. */
static int64_t cpu_of_nobody_ns(const struct inquiry *inquiry)
{
	struct figures used =
		series_sums(&inquiry->view->pipeline->process.used, inquiry->view->window);
	return used.count ? MAX(used.sum - inquiry->loads->cpu_ns, 0) : NOT_SET;
}

/* Says that it sleeps only where no thread can have been working for it. */
static void add_cpu_evidence(const struct inquiry *inquiry, const struct load *load)
{
	const struct element *element = load->element;
	if (isnan(cpu_pct(load)) || element->application)
		return;
	if (load->worker_cpu_ns > 0) {
		report_note(
			inquiry->report,
			"%s uses %s of a CPU in that time: %s in its %zu worker thread%s, and %s itself.",
			element->name, PERCENT_TEXT(cpu_pct(load)), TIME_TEXT(load->worker_cpu_ns),
			element->workers, element->workers == 1 ? "" : "s",
			TIME_TEXT(load->cpu_ns - load->worker_cpu_ns));
		return;
	}
	STRBUF(text);
	int64_t others_ns = cpu_of_nobody_ns(inquiry);
	bool is_off_cpu = cpu_pct(load) < 50;
	if (is_off_cpu && others_ns == NOT_SET)
		strbuf_adds(&text, ": it waits for a device or for other threads");
	else if (is_off_cpu && others_ns > load->wall_ns / 10)
		strbuf_addf(&text,
			    ", but threads of no known element used %s of CPU time, and may be its "
			    "workers; show-threads lists them",
			    TIME_TEXT(others_ns));
	else if (is_off_cpu)
		strbuf_addf(&text, ": it mostly sleeps, or waits for a device%s",
			    inquiry->view->pipeline->is_version_1 ? " or a CPU" : "");
	report_note(inquiry->report, "%s is on a CPU for %s of that time%s.", element->name,
		    PERCENT_TEXT(cpu_pct(load)), strbuf_text(&text));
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
		if (feeding[i] && other != load &&
		    (other->element->role == ROLE_QUEUE || other->element->application))
			add_queue_evidence(inquiry, other->element);
		if (inquiry->explained[i] ||
		    !((before[i] && other->drops[DROP_FULL]) ||
		      ((before[i] || after[i]) && other->drops[DROP_LATE])))
			continue;
		STRBUF(text);
		bottleneck_add_drops(&text, other);
		report_note(inquiry->report, "%s.", strbuf_text(&text));
		inquiry->explained[i] = true;
		dropped = sum_add(dropped, load_overload_drops(other));
	}
	add_cpu_evidence(inquiry, load);
	return dropped;
}

void bottleneck_blame(struct inquiry *inquiry, const struct load *load, struct charge charge)
{
	const struct element *element = load->element;
	const char *where = strcmp(charge.kind, "application") ? ""
			    : element->role == ROLE_SINK       ? "The application behind "
							       : "The application that feeds ";
	report_finding(inquiry->report, "%s%s is %s bottleneck: %s.", where, element->name,
		       inquiry->first ? "another" : "the", charge.reason);
	inquiry->first = inquiry->first ? inquiry->first : element;
	inquiry->blamed[element->index] = true;
	bool is_own = isnan(charge.each_ns);
	int64_t dropped = element->role == ROLE_SOURCE && !is_own ? 0 : add_evidence(inquiry, load);
	TABLE_ADD(inquiry->table, cell_text(element->name), cell_text(charge.reason),
		  cell_text(charge.kind), cell_real(is_own ? load->busy_pct : NAN),
		  cell_real(round(is_own ? mean_ns(load) : charge.each_ns)),
		  cell_real(round(is_own ? interval_ns(load) : charge.interval_ns)),
		  cell_real(is_own ? cpu_pct(load) : NAN),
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
	bool holds_up = load->element->application && load->element->role == ROLE_SINK;
	STRBUF(reason);
	strbuf_addf(&reason, "%s %s of the time", holds_up ? "it holds the pipeline up" : "busy",
		    PERCENT_TEXT(load->busy_pct));
	if (load->busy_pct < BUSY_PCT && load->thread_cpu_wait_pct >= NOTABLE_CPU_WAIT_PCT)
		strbuf_adds(&reason, " and otherwise mostly waiting for a CPU");
	strbuf_addf(&reason, ", taking %s for a buffer every %s", TIME_TEXT(mean_ns(load)),
		    TIME_TEXT(interval_ns(load)));
	const char *kind = load->element->application ? "application" : "throughput";
	bottleneck_blame(inquiry, load, (struct charge){ kind, strbuf_text(&reason), NAN });
}

/* A full queue points downstream, as far as the next queue. Lateness points upstream. */
static void look_into_drops(struct inquiry *inquiry, const struct load *dropper,
			    const struct load *const *suspects)
{
	bool full = dropper->drops[DROP_FULL];
	AUTO_FREE bool *near =
		elements_reached(inquiry->view->pipeline, dropper->element, full, full);
	double arrivals = (double)MAX(dropper->buffers_in, load_overload_drops(dropper));
	double arrival_ns = (double)dropper->active_ns / arrivals;
	STRBUF(text);
	bottleneck_add_drops(&text, dropper);
	if (full && dropper->element->role == ROLE_SINK) {
		report_note(inquiry->report, "%s, though the application is not always behind.",
			    strbuf_text(&text));
		return;
	}
	while (*suspects && !near[(*suspects)->element->index])
		suspects++;
	const struct load *suspect = *suspects;
	if (!suspect || inquiry->blamed[suspect->element->index] ||
	    (double)load_overload_drops(dropper) < LEAST_DROP_SHARE * arrivals ||
	    (double)MAX(suspect->calls.p99, suspect->calls.p50) <= arrival_ns) {
		report_note(inquiry->report,
			    "%s, but no one element is slow enough to be the cause.",
			    strbuf_text(&text));
		return;
	}
	strbuf_addf(&text, "; %s takes up to %s for one, and one arrives every %s",
		    suspect->element->name, TIME_TEXT(suspect->calls.max), TIME_TEXT(arrival_ns));
	bottleneck_blame(inquiry, suspect, (struct charge){ "drops", strbuf_text(&text), NAN });
}

/* Elements that share a thread take turns, so together they can fill it. */
static bool note_full_thread(const struct inquiry *inquiry, const struct load *const *suspects)
{
	for (const struct load *const *lead = suspects; *lead; lead++) {
		uint64_t thread = (*lead)->element->thread;
		STRBUF(names);
		double busy_pct = 0, saturation = 0;
		size_t count = 0;
		for (const struct load *const *each = lead; thread && *each; each++) {
			if ((*each)->element->thread != thread ||
			    !ran_throughout(inquiry->loads, *each))
				continue;
			busy_pct += (*each)->busy_pct;
			saturation += saturation_pct(*each);
			if (count++ < NAMES_IN_A_SENTENCE)
				strbuf_addf(&names, "%s%s %s", count > 1 ? ", " : "",
					    (*each)->element->name,
					    PERCENT_TEXT((*each)->busy_pct));
		}
		if (fmax(busy_pct, saturation) < BUSY_PCT || count < 2)
			continue;
		struct pace pace = pace_of(inquiry->view, inquiry->loads, *lead);
		if (pace.set_by && (!pace.is_missed || busy_pct < BUSY_PCT))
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
	const struct element *live = NULL, *receiver = NULL, *synced = NULL;
	for (size_t i = 0; i < inquiry->loads->count; i++) {
		const struct load *load = &inquiry->loads->items[i];
		const struct element *element = load->element;
		if (!live && element->live && !element->receives && element->role == ROLE_SOURCE)
			live = element;
		if (!receiver && element->receives && load->wait_ns > load->active_ns / 4 &&
		    load->calls.count >= LEAST_CALLS)
			receiver = element;
		synced = !synced && element->synced ? element : synced;
	}
	if (live)
		report_note(inquiry->report, "%s is live, and sets the pace.", live->name);
	else if (receiver)
		report_note(inquiry->report, "%s waits for %s, which sets the pace.",
			    receiver->name,
			    receiver->application ? "the application" : "its sender");
	else if (synced)
		report_note(inquiry->report, "%s waits for the clock, which sets the pace.",
			    synced->name);
	else if (inquiry->view->pipeline->origin == ORIGIN_LOG)
		report_note(inquiry->report,
			    "The clock may set the pace, or a source, sink or mixer, whose time a "
			    "log lacks; GST_TRACERS=boardprof measures those too.");
}

static void note_want_of_cpu(const struct inquiry *inquiry, const struct load *const *suspects)
{
	const struct load *worst = NULL;
	int64_t worst_ns = 0;
	for (; *suspects; suspects++) {
		int64_t waited_ns = sum_add((*suspects)->cpu_wait_ns, (*suspects)->starved_ns);
		if (ran_throughout(inquiry->loads, *suspects) && waited_ns > worst_ns &&
		    (*suspects)->thread_cpu_wait_pct >= NOTABLE_CPU_WAIT_PCT) {
			worst = *suspects;
			worst_ns = waited_ns;
		}
	}
	if (worst)
		report_note(
			inquiry->report,
			"CPUs are short: the thread of %s waits for one %s of the time, which is no "
			"element's work.",
			worst->element->name, PERCENT_TEXT(worst->thread_cpu_wait_pct));
}

static void say_none(const struct inquiry *inquiry, const struct load *const *suspects)
{
	const struct load *busiest = NULL;
	for (const struct load *const *each = suspects; *each; each++) {
		if (ran_throughout(inquiry->loads, *each) &&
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
	AUTO_FREE bool *is_blamed = xcalloc(loads->count + 1, sizeof(*is_blamed));
	AUTO_FREE const struct load **suspects = rank_suspects(loads);
	AUTO(report) *blamed = report_create();
	struct inquiry inquiry = { view,      loads,	blamed, report_table(report, &schema),
				   explained, is_blamed };
	bottleneck_blame_consumers(&inquiry);
	for (const struct load **each = suspects; *each; each++) {
		if (!is_blamed[(*each)->element->index] && limits_throughput(view, loads, *each))
			blame_busy(&inquiry, *each);
	}
	for (size_t i = 0; i < loads->count; i++) {
		if (load_overload_drops(&loads->items[i]) && !explained[i])
			look_into_drops(&inquiry, &loads->items[i], suspects);
	}
	bottleneck_blame_sources(&inquiry);
	bottleneck_note_ends(&inquiry);
	note_want_of_cpu(&inquiry, suspects);
	inquiry.report = report;
	if (!*suspects && !inquiry.first)
		say_unknown(&inquiry);
	else if (!inquiry.first)
		say_none(&inquiry, suspects);
	report_take(report, blamed, ITEMS_ALL);
	return inquiry.first;
}

static struct error *add_process(const struct query *query, const struct view *view,
				 struct report *report)
{
	(void)query;
	LOADS(loads, view);
	bottleneck_add(view, &loads, report);
	return NULL;
}

static struct error *add_view(const struct query *query, const struct view *view,
			      struct report *report)
{
	return for_each_process(query, view, add_process, report);
}

const struct command pipeline_bottleneck_command = {
	.name = "bottleneck",
	.summary = "name the element that limits throughput or causes drops",
	.help = "That is an element, other than a queue, that is busy at least 80% of the time\n"
		"through at least half of the run; one whose stalls make others drop buffers; a\n"
		"source that delivers too few frames; or the application at either end. A pipeline\n"
		"that keeps the pace of its live source or its clock has none. If the pipeline\n"
		"behaves differently at different times, narrow it with range.",
	.needs = PART_BIT(PART_PIPELINE),
	.run_each = add_view,
	.question = ASKS_CAUSE,
	.shows = has_records,
};
