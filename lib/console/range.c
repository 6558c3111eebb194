#include "console/range.h"

#include "console/join.h"
#include "report/report.h"

static const struct command_option option_times = {
	.name = "times",
	.type = OPTION_TIMES,
	.argument = "FROM-TO",
	.help = "such as 1.5s-2s, 500ms-, -2s, @120.5s-121s or all",
	.positional = true,
};

static int64_t find_origin(const struct operand *operand, const struct view *view)
{
	int64_t origin_ns = view->window.first_ns;
	FOR_EACH_PART(kind, operand_parts(operand)) {
		if (parts_share_axis(operand, view->kind, kind))
			origin_ns =
				MIN(origin_ns, part_facts(&operand_find(operand, kind)->parts, kind)
						       .times.first_ns);
	}
	return origin_ns;
}

static int64_t add_saturating(int64_t a, int64_t b)
{
	int64_t sum;
	return !__builtin_add_overflow(a, b, &sum) ? sum : b < 0 ? INT64_MIN : INT64_MAX;
}

struct error *query_narrow(const struct query *query, struct view *view)
{
	const struct workspace *workspace = query->workspace;
	int64_t origin_ns = view->window.origin_ns =
		find_origin(&workspace->operands[view->side], view);
	if (part_consoles[view->kind]->narrow)
		return part_consoles[view->kind]->narrow(query, view);
	const struct window all = view->window;
	struct window *window = &view->window;
	struct range range = workspace->times.range;
	if (!workspace->times.absolute && !range_is_all(range))
		range = (struct range){ add_saturating(range.first, origin_ns),
					add_saturating(range.last, origin_ns) };
	*window = (struct window){ MAX(range.first, all.first_ns), MIN(range.last, all.last_ns),
				   origin_ns };
	if (window->first_ns <= window->last_ns)
		return NULL;
	return error_new(
		"%s has nothing in %s: choose a range within %s-%s, which is @%s-%s on its own clock",
		view->label, workspace->times.text, seconds_text(all.first_ns - origin_ns).text,
		seconds_text(all.last_ns - origin_ns).text, seconds_text(all.first_ns).text,
		seconds_text(all.last_ns).text);
}

static struct time_range time_range_of(const struct argument *given)
{
	struct time_range times = { given->range, given->absolute };
	if (!range_is_all(times.range))
		snprintf(times.text, sizeof(times.text), "%s%s-%s", times.absolute ? "@" : "",
			 seconds_text(MAX(times.range.first, 0)).text,
			 times.range.last == INT64_MAX ? "" : seconds_text(times.range.last).text);
	return times;
}

static const struct table_column columns[] = {
	{ "label" },
	{ "first_ns", .unit = UNIT_NS },
	{ "last_ns", .unit = UNIT_NS },
	{ "origin_ns", .unit = UNIT_NS },
	{ 0 },
};
static const struct table_schema schema = { "range", columns, FOR_PROGRAMS };

static struct error *run(const struct query *query, struct report *report)
{
	const struct argument *given = query_argument(query, &option_times);
	struct workspace trial = *query->workspace;
	if (given)
		trial.times = time_range_of(given);
	struct query narrowed = { &trial };
	TRY(query_turn_to(&narrowed, query_first_view(query)->kind));
	query->workspace->times = trial.times;

	struct table *table = report_table(report, &schema);
	FOR_EACH_VIEW(view, &narrowed.views) {
		struct window window = view->window;
		const char *label = view->label;
		int64_t first_ns = window.first_ns - window.origin_ns;
		int64_t last_ns = window.last_ns - window.origin_ns;
		report_line(report, "Range: %s%s-%s of %s (@%s-%s on its own clock)",
			    range_is_all(trial.times.range) ? "all " : "",
			    seconds_text(first_ns).text, seconds_text(last_ns).text, label,
			    seconds_text(window.first_ns).text, seconds_text(window.last_ns).text);
		TABLE_ADD(table, cell_text(label), cell_int(first_ns), cell_int(last_ns),
			  cell_int(window.origin_ns));
	}
	return NULL;
}

const struct command time_range_command = {
	.name = "range",
	.summary = "narrow all later commands to a stretch of time",
	.help = "Times count from the capture's first event, as in every table and plot:\n"
		"\"range 1.5s-2s\". After an @ they are readings of the capture's own clock, as\n"
		"other tools print them: \"range @120.5s-121s\". Either end may be left out, and\n"
		"\"range all\" undoes it. With no times, it shows the range.",
	.options = OPTIONS(&option_times),
	.needs = PART_BIT(PART_PIPELINE) | PART_BIT(PART_SPANS) | PART_BIT(PART_SCHED),
	.sides = FIRST_SIDE,
	.run = run,
};
