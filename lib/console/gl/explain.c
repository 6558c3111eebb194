#include "console/gl/commands.h"

#include "measures/gl/splits.h"

const struct command_option option_clock = {
	.name = "clock",
	.type = OPTION_CHOICE,
	.help = "the time to split (default: cpu, unless gpu differs far more)",
	.choices = clock_keys,
};

#define DELTA_COLUMNS                                                                              \
	{ "total_a_ns", "time A", UNIT_NS }, { "total_b_ns", "time B", UNIT_NS, .twin = true },    \
		{ "delta_ns", "B - A", UNIT_NS, .plus = true },                                    \
	{                                                                                          \
		"share_pct", "share", UNIT_PERCENT                                                 \
	}

static const struct table_column program_columns[] = {
	{ NULL, "program", .audience = FOR_PEOPLE },
	{ "program", .unit = UNIT_COUNT, .audience = FOR_PROGRAMS },
	DELTA_COLUMNS,
	{ "maybe_reused", .unit = UNIT_BOOL, .audience = FOR_PROGRAMS },
	{ 0 },
};
static const struct table_schema program_schema = { "by_program", program_columns };

static const struct table_column frame_columns[] = {
	{ NULL, "frames", .audience = FOR_PEOPLE },
	{ "first_frame", .unit = UNIT_COUNT, .audience = FOR_PROGRAMS },
	{ "last_frame", .unit = UNIT_COUNT, .audience = FOR_PROGRAMS },
	DELTA_COLUMNS,
	{ "per_frame_ns", "a frame", UNIT_NS, .plus = true },
	{ 0 },
};
static const struct table_schema frame_schema = { "by_frames", frame_columns };

static struct cell total_cell(const struct split_part *part, int side)
{
	return cell_if(part->measured[side], cell_int(part->total_ns[side]));
}

#define DELTA_CELLS(part, whole_ns)                                                                \
	total_cell(part, 0), total_cell(part, 1), cell_int(split_part_delta(part)),                \
		cell_share(split_part_delta(part), whole_ns)

struct explanation {
	const struct view *views;
	struct call_totals totals[2];
	struct frames frames[2];
	enum clock clock;
	bool same_frames;
	struct breakdown breakdowns[2];
	struct causes causes;
	struct time_split by_program, by_frames;
};

static void explanation_deinit(struct explanation *explanation)
{
	for (int side = 0; side < 2; side++) {
		call_totals_deinit(&explanation->totals[side]);
		frames_deinit(&explanation->frames[side]);
		breakdown_deinit(&explanation->breakdowns[side]);
	}
	causes_deinit(&explanation->causes);
	split_deinit(&explanation->by_program);
	split_deinit(&explanation->by_frames);
}

static bool both_have(const struct explanation *explanation, enum clock clock)
{
	return explanation->totals[0].all.clocks[clock].samples &&
	       explanation->totals[1].all.clocks[clock].samples;
}

static int64_t whole_delta(const struct explanation *explanation, enum clock clock)
{
	return explanation->totals[1].all.clocks[clock].total_ns -
	       explanation->totals[0].all.clocks[clock].total_ns;
}

static struct error *choose_clock(struct explanation *explanation, const struct query *query)
{
	bool gpu_tells_more =
		both_have(explanation, GPU) &&
		(!both_have(explanation, CPU) ||
		 llabs(whole_delta(explanation, GPU)) > 2 * llabs(whole_delta(explanation, CPU)));
	enum clock clock = query_integer(query, &option_clock, gpu_tells_more ? GPU : CPU);
	explanation->clock = clock;
	if (both_have(explanation, clock))
		return NULL;
	int lacking = explanation->totals[0].all.clocks[clock].samples > 0;
	return error_new(
		"%s has no %s times; both profiles need times on one clock, so replay it with --p%s",
		explanation->views[lacking].label, clock_titles[clock], clock_keys[clock]);
}

static void measure(struct explanation *explanation)
{
	const struct view *views = explanation->views;
	explanation->same_frames = view_whole_frames(&views[0]) == view_whole_frames(&views[1]);
	for (int side = 0; side < 2; side++) {
		struct breakdown *breakdown = &explanation->breakdowns[side];
		*breakdown = call_totals_breakdown(&explanation->totals[side], explanation->clock);
		explanation->frames[side] = frames_of(&views[side]);
		/* Missing frames move the counts far more than omitted calls do. */
		for (size_t i = 0; i < breakdown->count; i++)
			breakdown->names[i].count_is_floor &= explanation->same_frames;
	}
	explanation->causes = causes_find(&explanation->breakdowns[0], &explanation->breakdowns[1]);
	explanation->by_program = split_by_program(views, explanation->clock);
	explanation->by_frames = split_by_frames(explanation->frames, explanation->clock);
}

static char *stretch_text(const struct split_part *part)
{
	if (part->first == part->last)
		return xasprintf("%" PRId64, part->first);
	return xasprintf("%" PRId64 "-%" PRId64, part->first, part->last);
}

static void add_place(const struct explanation *explanation, struct report *report)
{
	const struct split_part *stretch = explanation->by_frames.parts;
	const struct split_part *program = explanation->by_program.parts;
	if (!split_part_delta(stretch))
		return;
	STRBUF(text);
	AUTO_FREE char *frames = stretch_text(stretch);
	int64_t delta_ns = split_part_delta(stretch);
	if (explanation->by_frames.count == 1)
		strbuf_adds(&text, "No stretch of frames stands out");
	else
		strbuf_addf(&text, "The largest change is in frame%s %s%s (%s%s)",
			    stretch->first == stretch->last ? "" : "s", frames,
			    stretch->last ? "" : ", at start-up", delta_ns > 0 ? "+" : "",
			    TIME_TEXT(delta_ns));
	delta_ns = split_part_delta(program);
	if (explanation->by_program.count > 1 && program->first && delta_ns)
		strbuf_addf(&text, "; program %" PRId64 " changes most (%s%s)", program->first,
			    delta_ns > 0 ? "+" : "", TIME_TEXT(delta_ns));
	report_finding(report, "%s.", strbuf_text(&text));
}

/* Calls are only a part of a frame, so the frames may have changed where the calls have not. */
static void add_frame_time(const struct explanation *explanation, struct report *report)
{
	const struct frames *frames = explanation->frames;
	if (!explanation->same_frames || frames[0].clock != frames[1].clock)
		return;
	double time_ns[2] = { 0 };
	for (int side = 0; side < 2; side++) {
		for (size_t i = 0; i < frames[side].count; i++)
			time_ns[side] += (double)measured_or_zero(frames[side].items[i].time_ns);
	}
	if (time_ns[0] == 0 || time_ns[1] == 0)
		return;
	double delta_ns = time_ns[1] - time_ns[0];
	double calls_ns = (double)whole_delta(explanation, explanation->clock);
	bool elsewhere = fabs(delta_ns) > 2 * fabs(calls_ns) && fabs(delta_ns) > time_ns[0] / 50;
	report_say(report, elsewhere ? ITEM_FINDING : ITEM_NOTE, "The frames took %s in all%s.",
		   TIMES_TEXT(time_ns[0], time_ns[1]),
		   elsewhere
			   ? ": most of that change lies outside calls, in the swap or the replayer"
			   : ", swaps included");
}

static void add_findings(const struct explanation *explanation, struct report *report)
{
	const struct view *views = explanation->views;
	if (!explanation->same_frames) {
		size_t counts[] = { view_whole_frames(&views[0]), view_whole_frames(&views[1]) };
		STRBUF(advice);
		if (counts[0] && counts[1])
			strbuf_addf(&advice, "; \"range %zu-%zu\" compares like with like",
				    views->first_frame,
				    views->first_frame + MIN(counts[0], counts[1]) - 1);
		report_finding(report, "%s has %zu frames, but %s has %zu%s.", views[0].label,
			       counts[0], views[1].label, counts[1], strbuf_text(&advice));
	}
	causes_add_finding(&explanation->causes, views[0].label, views[1].label, report);
	add_place(explanation, report);
	add_frame_time(explanation, report);
	enum clock other = explanation->clock == CPU ? GPU : CPU;
	if (both_have(explanation, other))
		report_note(report, "%s time in calls went %s; clock=%s splits that.",
			    clock_titles[other],
			    TIMES_TEXT(explanation->totals[0].all.clocks[other].total_ns,
				       explanation->totals[1].all.clocks[other].total_ns),
			    clock_keys[other]);
}

static void add_programs(const struct time_split *split, size_t limit, int64_t whole_ns,
			 struct table *table)
{
	struct split_part rest = { 0 };
	for (size_t i = 0; i < split->count; i++) {
		const struct split_part *part = &split->parts[i];
		if (i >= limit) {
			for (int side = 0; side < 2; side++) {
				rest.total_ns[side] += part->total_ns[side];
				rest.measured[side] |= part->measured[side];
			}
			continue;
		}
		AUTO_FREE char *name = xasprintf("%" PRId64 "%s", part->first,
						 !part->first	      ? " (none)"
						 : part->maybe_reused ? " (id may be reused)"
								      : "");
		TABLE_ADD(table, cell_text(name), cell_int(part->first),
			  DELTA_CELLS(part, whole_ns), cell_bool(part->maybe_reused));
	}
	if (limit < split->count) {
		struct short_text others = others_text(split->count - limit);
		TABLE_ADD(table, cell_text(others.text), cell_omitted(),
			  DELTA_CELLS(&rest, whole_ns));
	}
}

static void add_tables(const struct explanation *explanation, const struct query *query,
		       struct report *report)
{
	struct row_limits limits = query_row_limits(query);
	int64_t whole_ns = whole_delta(explanation, explanation->clock);
	causes_add_table(&explanation->causes, limits, report);
	for (enum audience reader = FOR_PEOPLE; reader <= FOR_PROGRAMS; reader++) {
		struct table *table = report_table(report, &program_schema);
		table->schema.audience = reader;
		table->title = query->on_page ? "By shader program" : NULL;
		add_programs(&explanation->by_program,
			     reader == FOR_PEOPLE ? limits.people : limits.programs, whole_ns,
			     table);
	}
	struct table *table = report_table(report, &frame_schema);
	table->title = query->on_page ? "By stretch of frames" : NULL;
	for (size_t i = 0; i < explanation->by_frames.count; i++) {
		const struct split_part *part = &explanation->by_frames.parts[i];
		AUTO_FREE char *name = stretch_text(part);
		TABLE_ADD(table, cell_text(name), cell_int(part->first), cell_int(part->last),
			  DELTA_CELLS(part, whole_ns),
			  cell_real((double)split_part_delta(part) /
				    (double)(part->last - part->first + 1)));
	}
}

static void add_caveats(const struct explanation *explanation, struct report *report)
{
	report_note(report, "Each table sums to the whole difference.");
	for (int side = 0; side < 2 && explanation->clock == GPU; side++) {
		const struct view *view = &explanation->views[side];
		if (view->profile->implausible_count && !view->profile->keeps_implausible)
			report_note(report, "Implausible GPU times in %s (%zu) count as no time.",
				    view->label, view->profile->implausible_count);
	}
	if (explanation->breakdowns[0].omits_short || explanation->breakdowns[1].omits_short)
		report_note(report,
			    "Calls under 1 µs were left out of the profiles, so counts of short "
			    "calls differ by chance; replay with --min-cpu-time='' to list all.");
}

static struct error *add_causes(const struct query *query, struct report *report)
{
	const struct view *views = query->views.items;
	TRY(check_calls(&views[0]));
	TRY(check_calls(&views[1]));
	CLEANUP(explanation_deinit)
	struct explanation explanation = {
		views, { call_totals_of(&views[0]), call_totals_of(&views[1]) }
	};
	TRY(choose_clock(&explanation, query));
	measure(&explanation);
	add_findings(&explanation, report);
	add_tables(&explanation, query, report);
	add_caveats(&explanation, report);
	return NULL;
}

static bool lists_calls(const struct view *view)
{
	return view->profile->facts.rows;
}

const struct contribution calls_explain = {
	.causes = add_causes,
	.options = OPTIONS(&option_clock, &option_implausible),
	.help = "Summed call time is split three ways: by call name, by shader program and by\n"
		"stretch of frames.",
	.shows = lists_calls,
};
