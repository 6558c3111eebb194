#include "console/part.h"

#include "console/range.h"

const struct part_console *const part_consoles[PART_KINDS] = {
	[PART_FRAMES] = &frames_console,     [PART_CALLS] = &calls_console,
	[PART_PIPELINE] = &pipeline_console, [PART_SPANS] = &spans_console,
	[PART_COUNTERS] = &counters_console, [PART_SCHED] = &sched_console,
	[PART_GPU] = &gpu_console,	     [PART_STACKS] = &stacks_console,
};

unsigned parts_contributing(enum common_command command)
{
	unsigned set = 0;
	for (enum part_kind kind = 0; kind < PART_KINDS; kind++)
		set |= part_consoles[kind]->to[command] ? PART_BIT(kind) : 0;
	return set;
}

static bool covers(const struct query *query, int side)
{
	int named = query_side(query);
	if (named >= 0)
		return side == named;
	return !side || query->sides == EACH_SIDE || query->sides == BOTH_SIDES;
}

struct error *query_turn_to(struct query *query, enum part_kind kind)
{
	const struct argument *threshold = query_argument(query, &option_threshold);
	if (threshold && threshold->integer < 0)
		return error_new("threshold=%s: expected a time that is not negative",
				 threshold->text);
	struct views *views = &query->views;
	*views = (struct views){ .threshold_ns = threshold ? threshold->integer : NO_THRESHOLD };
	const struct operand *lacking = NULL;
	for (int side = 0; side < (int)query->workspace->count; side++) {
		const struct operand *operand = &query->workspace->operands[side];
		const struct capture *capture = query->captures[side] = operand_find(operand, kind);
		if (!covers(query, side))
			continue;
		if (!capture) {
			lacking = operand;
			continue;
		}
		struct view *view = &views->items[views->count++];
		*view = view_of(&capture->parts, kind, capture->label);
		view->side = side;
		TRY(query_narrow(query, view));
	}
	if (lacking && views->count <= (query->sides == BOTH_SIDES))
		return error_new("%s is not %s; open the other alone", lacking->captures[0]->label,
				 part_types[kind].description);
	return NULL;
}

struct error *query_run_each(const struct query *query, view_command *command,
			     struct report *report)
{
	FOR_EACH_VIEW(view, &query->views) {
		if (query->captures[1])
			report_heading(report, "p%d = %s", view->side + 1, view->label);
		AUTO(report) *own = report_create();
		TRY(command(query, view, own));
		report_take(report, own, ITEMS_ALL);
	}
	return NULL;
}
