#include "console/frames/commands.h"

#define DEFAULT_HITCHES 10

static const struct command_option option_hitch = {
	.name = "hitch",
	.type = OPTION_NUMBER,
	.argument = "FACTOR",
	.help = "how many times its neighbours a hitch takes (default 2)",
};

static const struct table_column stats_columns[] = {
	LABEL_COLUMN,
	{ "frame_clock", .audience = FOR_PROGRAMS },
	{ "frames", "frames", UNIT_COUNT },
	{ "total_ns", .unit = UNIT_NS, .audience = FOR_PROGRAMS },
	{ "fps", "fps", UNIT_NUMBER, .use = USE_HIGH },
	{ "low_1pct_fps", "1% low", UNIT_NUMBER },
	{ "low_01pct_fps", "0.1% low", UNIT_NUMBER, .use = USE_LOW },
	{ "p50_ns", "p50", UNIT_NS },
	{ "p95_ns", "p95", UNIT_NS, .use = USE_LOW },
	{ "p99_ns", "p99", UNIT_NS },
	{ "max_ns", "max", UNIT_NS },
	{ "slowest_frame", .unit = UNIT_COUNT, .audience = FOR_PROGRAMS },
	{ "hitches", .unit = UNIT_COUNT, .audience = FOR_PROGRAMS },
	{ "cpu_bound_frames", .unit = UNIT_COUNT, .audience = FOR_PROGRAMS },
	{ "gpu_bound_frames", .unit = UNIT_COUNT, .audience = FOR_PROGRAMS },
	{ 0 },
};
static const struct table_schema stats_schema = { "frame_stats", stats_columns };

static const struct table_column hitch_columns[] = {
	{ "label", .audience = FOR_PROGRAMS },
	{ "frame", "frame", UNIT_COUNT },
	{ "frame_ns", "time", UNIT_NS, .also = "duration_ns" },
	{ "typical_ns", "typical", UNIT_NS },
	{ "cpu_total_ns", .unit = UNIT_NS, .audience = FOR_PROGRAMS },
	{ "gpu_total_ns", .unit = UNIT_NS, .audience = FOR_PROGRAMS },
	{ "causes", "what took longer than in a typical frame" },
	{ 0 },
};
static const struct table_schema hitch_schema = { "hitches", hitch_columns };

static const struct table_column cause_columns[] = {
	{ "label" },
	{ "frame", .unit = UNIT_COUNT },
	{ "name" },
	{ "clock" },
	{ "count", .unit = UNIT_COUNT },
	{ "total_ns", .unit = UNIT_NS },
	{ "excess_ns", .unit = UNIT_NS },
	{ 0 },
};
static const struct table_schema cause_schema = { "hitch_calls", cause_columns, FOR_PROGRAMS };

/* One view, measured. */
struct study {
	const struct view *view;
	struct frames frames; /* borrowed */
	struct frame_stats stats;
	struct hitches hitches;
};

static bool is_start_up(const struct study *study, size_t frame)
{
	return !frame && frame_clock_is_span(study->frames.clock);
}

static void add_finding(const struct study *study, struct report *report)
{
	const struct frame_stats *stats = &study->stats;
	if (!stats->timed) {
		const struct frame_log *log = study->view->frame_log;
		const char *why = log ? log->why_untimed : NULL;
		report_finding(report, "%s has no frame times%s%s.", study->view->label,
			       why ? ": " : "", why ? why : "");
		return;
	}
	STRBUF(bound);
	if (stats->bound[CPU] || stats->bound[GPU])
		strbuf_addf(&bound, "; %zu frame%s CPU-bound, %zu GPU-bound", stats->bound[CPU],
			    stats->bound[CPU] == 1 ? "" : "s", stats->bound[GPU]);
	report_finding(report, "%s: %.1f fps, 1%% low %.1f fps, %zu hitch%s%s.", study->view->label,
		       stats->fps, stats->low_1_fps, study->hitches.count,
		       study->hitches.count == 1 ? "" : "es", strbuf_text(&bound));
}

static void add_stats(const struct study *study, struct table *table)
{
	const struct frame_stats *stats = &study->stats;
	bool timed = stats->timed, bound = stats->bound[CPU] || stats->bound[GPU];
	TABLE_ADD(table, cell_text(study->view->label),
		  cell_text(frame_clock_texts[study->frames.clock].key),
		  cell_if(timed, cell_int(stats->timed + stats->untimed)),
		  cell_if(timed, cell_int(stats->total_ns)), cell_if(timed, cell_real(stats->fps)),
		  cell_if(timed, cell_real(stats->low_1_fps)),
		  cell_if(timed, cell_real(stats->low_01_fps)),
		  cell_if(timed, cell_int(stats->p50_ns)), cell_if(timed, cell_int(stats->p95_ns)),
		  cell_if(timed, cell_int(stats->p99_ns)), cell_if(timed, cell_int(stats->max_ns)),
		  cell_if(timed, cell_int(stats->slowest)),
		  cell_if(timed, cell_int(study->hitches.count)),
		  cell_if(bound, cell_int(stats->bound[CPU])),
		  cell_if(bound, cell_int(stats->bound[GPU])));
}

static void add_hitch(const struct study *study, const struct hitch *hitch, struct table *table,
		      struct table *cause_table)
{
	const struct view *view = study->view;
	enum clock clock = !view->profile || view->profile->has_cpu ? CPU : GPU;
	struct hitch_cause causes[MAX_HITCH_CAUSES];
	size_t count = hitch_causes(view, &study->frames, hitch, clock, causes);
	STRBUF(text);
	for (const struct hitch_cause *cause = causes; cause < causes + count; cause++) {
		const char *outside =
			is_start_up(study, hitch->frame) ? "start-up" : "outside calls";
		strbuf_addf(&text, "%s%s +%s", text.length ? ", " : "",
			    cause->name ? cause->name : outside, TIME_TEXT(cause->excess_ns));
		if (cause->name)
			TABLE_ADD(cause_table, cell_text(view->label), cell_int(hitch->frame),
				  cell_text(cause->name), cell_text(clock_keys[clock]),
				  cell_int(cause->count), cell_int(cause->total_ns),
				  cell_int(cause->excess_ns));
	}
	if (!count && view->profile && profile_has_clock(view->profile, clock))
		strbuf_adds(&text, "many calls, each a little");
	const struct frame *frame = &study->frames.items[hitch->frame - study->frames.first];
	TABLE_ADD(table, cell_text(view->label), cell_int(hitch->frame), cell_int(hitch->time_ns),
		  cell_int(hitch->typical_ns), cell_measured_ns(frame->sum_ns[CPU]),
		  cell_measured_ns(frame->sum_ns[GPU]), cell_text(text.data));
}

static void add_hitches(const struct study *study, int64_t limit, struct report *report)
{
	size_t count = study->hitches.count, shown = limit_rows(count, limit);
	struct table *table = report_table(report, &hitch_schema);
	struct table *cause_table = report_table(report, &cause_schema);
	if (!study->view->profile)
		table->columns[table->own_count - 1].audience = FOR_PROGRAMS;
	if (!count)
		table->schema.audience = FOR_PROGRAMS;
	else if (shown < count)
		table_set_title(table, "Worst %zu of %zu hitches in %s (n=0 shows all)", shown,
				count, study->view->label);
	else
		table_set_title(table, "Hitches in %s", study->view->label);
	for (size_t i = 0; i < shown && !interrupt_count(); i++)
		add_hitch(study, &study->hitches.items[i], table, cause_table);
}

static void add_caveats(const struct study *study, struct report *report)
{
	const char *label = study->view->label;
	const struct hitches *hitches = &study->hitches;
	for (size_t i = 0; i < hitches->count; i++) {
		if (!is_start_up(study, hitches->items[i].frame))
			continue;
		struct frames rest = study->frames;
		rest.items++, rest.first++, rest.count--;
		struct frame_stats stats = frame_stats_of(&rest);
		report_note(report,
			    "Frame 0 of %s includes start-up. Without it (\"range 1-\"): %.1f "
			    "fps, 1%% low %.1f fps.",
			    label, stats.fps, stats.low_1_fps);
	}
	const struct apitrace_facts *facts =
		study->view->profile ? &study->view->profile->facts : NULL;
	if (facts && facts->rendered_count == 1 && facts->rendered->fps > 1.1 * study->stats.fps &&
	    study->stats.timed + study->stats.untimed == facts->frames)
		report_note(
			report,
			"These are the frames of a profiled pass. The replayer's own figure for "
			"%s is %.1f fps.",
			label, facts->rendered->fps);
	const struct frame_log *log = study->view->frame_log;
	if (log && log->stated.frames)
		report_note(
			report, "%s%s as a whole ran at %.1f fps.",
			log->count
				? "These frames were timed in a pass of their own. Without that, "
				: "",
			label, log->stated.fps);
	if (study->stats.untimed)
		report_note(report,
			    "%zu frames of %s have no time of their own; it lies in the frame "
			    "that follows.",
			    study->stats.untimed, label);
}

static void add_definitions(const struct study *studies, size_t count, double hitch_factor,
			    struct report *report)
{
	bool bound = false;
	for (size_t i = 0; i < count; i++) {
		const char *definition = frame_clock_texts[studies[i].frames.clock].definition;
		if (studies[0].frames.clock != studies[count - 1].frames.clock)
			report_note(report, "%s: %s", studies[i].view->label, definition);
		else if (!i)
			report_note(report, "%s", definition);
		bound |= studies[i].stats.bound[CPU] || studies[i].stats.bound[GPU];
	}
	report_note(report,
		    "fps is frames over time; a low is the same over the slowest 1%% or 0.1%% "
		    "of frames.");
	report_note(report,
		    "A hitch takes more than %g times the median of the %d frames around it.",
		    hitch_factor, HITCH_WINDOW);
	report_note(
		report,
		bound ? "A frame is GPU-bound if its calls' GPU time exceeds their CPU time."
		      : "Telling CPU-bound from GPU-bound frames needs both CPU and GPU times.");
}

bool frame_stats_add(const struct sides *sides, double hitch_factor, int64_t limit,
		     struct report *report)
{
	size_t count = sides->count;
	AUTO_FREE struct study *studies = xcalloc(count, sizeof(*studies));
	bool timed = false;
	for (size_t i = 0; i < count; i++) {
		studies[i] = (struct study){ &sides->views[i], sides->frames[i] };
		studies[i].stats = frame_stats_of(&studies[i].frames);
		studies[i].hitches = hitches_of(&studies[i].frames, hitch_factor);
		const struct frame_log *log = sides->views[i].frame_log;
		timed |= studies[i].stats.timed > 0 ||
			 (log && log->why_untimed); /* which is then said */
	}
	if (timed) {
		for (size_t i = 0; i < count; i++)
			add_finding(&studies[i], report);
		struct table *table = report_table(report, &stats_schema);
		for (size_t i = 0; i < count; i++) {
			add_stats(&studies[i], table);
			add_hitches(&studies[i], limit, report);
		}
		for (size_t i = 0; i < count; i++)
			add_caveats(&studies[i], report);
		add_definitions(studies, count, hitch_factor, report);
	}
	for (size_t i = 0; i < count; i++)
		hitches_deinit(&studies[i].hitches);
	return timed;
}

static struct error *run(const struct query *query, struct report *report)
{
	SIDES(sides, query);
	const struct view *views = sides.views;
	double factor = query_number(query, &option_hitch, HITCH_FACTOR);
	if (factor <= 1)
		return error_new("hitch must be more than 1, as in hitch=1.5");
	if (frame_stats_add(&sides, factor, query_integer(query, &option_limit, DEFAULT_HITCHES),
			    report))
		return NULL;
	if (!has_frames(views))
		return error_new(
			"%s is a benchmark run, with no frame times; show-prof has its FPS",
			views->label);
	return error_new(
		"%s has no whole frame with a time; that needs start times, as from --pcpu, "
		"or --pframe-times",
		views->label);
}

const struct command frame_stats_command = {
	.name = "frame-stats",
	.summary = "FPS, percentiles, lows, and hitches with their causes",
	.help = "Covers both captures unless one is named, and lists the 10 worst hitches of\n"
		"each. Profiling slows a replay, so this FPS is below that of a benchmark run.",
	.options = OPTIONS(&option_limit, &option_hitch, &option_implausible),
	.needs = PART_BIT(PART_FRAMES),
	.run = run,
	.question = ASKS_CAUSE,
	.shows = has_frames,
};
