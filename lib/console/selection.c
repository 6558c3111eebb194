#include "console/selection.h"

#define ROWS_AT_THE_PROMPT 50

const struct command_option option_filter = {
	.name = "f",
	.type = OPTION_PATTERN,
	.argument = "REGEX",
	.help = "only names with a match; the \"f=\" may be left out",
	.positional = true,
};
const struct command_option option_list_order = {
	.name = "s",
	.type = OPTION_CHOICE,
	.help = "the order: by time, or the longest first (default: time)",
	.choices = CHOICES("time", "duration"),
};

struct selection query_selection(const struct query *query)
{
	return (struct selection){ query_argument(query, &option_filter),
				   query_integer(query, &option_limit, 0) };
}

struct selection query_long_selection(const struct query *query)
{
	struct selection selection = query_selection(query);
	if (query->workspace->interactive && !query_argument(query, &option_limit))
		selection.limit = ROWS_AT_THE_PROMPT;
	return selection;
}

size_t selection_count(struct selection selection, size_t count, const char *things,
		       struct report *report)
{
	size_t shown = limit_rows(count, selection.limit);
	if (shown < count)
		report_note(report, "%zu of %zu %s; n=0 shows all.", shown, count, things);
	else if (!count && selection.filtered)
		report_note(report, "No %s match; leave the filter out to see their names.",
			    things);
	else if (!count)
		report_note(report, "There are no %s to show.", things);
	return shown;
}

void selection_cut(struct selection selection, struct table *table, size_t first,
		   const char *things, struct report *report)
{
	table->row_count =
		first + selection_count(selection, table->row_count - first, things, report);
}
