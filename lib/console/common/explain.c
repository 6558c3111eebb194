#include "console/part.h"

struct error *explain_add(const struct query *query, struct report *report)
{
	const struct view *views = query->views.items;
	TRY(part_consoles[views->kind]->to[EXPLAIN]->causes(query, report));
	report_note(report, "A is %s and B is %s.", views[0].label, views[1].label);
	report_note(report, "One run against one run cannot tell a change from noise: repeat both, "
			    "and ask for a verdict.");
	return NULL;
}

const struct command explain_command = {
	.name = "explain",
	.summary = "why p2 takes more or less time than p1",
	.help = "Splits the difference, B (p2) minus A (p1). Each split sums to the whole; past n\n"
		"rows, one more holds the rest.",
	.options = OPTIONS(&option_limit),
	.common = EXPLAIN,
	.sides = BOTH_SIDES,
	.run = explain_add,
	.question = ASKS_DIFFERENCE,
};
