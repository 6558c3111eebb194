#include "console/gl/commands.h"

#include <inttypes.h>

static struct error *run(const struct query *query, struct report *report)
{
	struct workspace *workspace = query->workspace;
	const struct argument *given = query_argument(query, &option_frames);
	struct workspace trial = *workspace;
	struct query narrowed = { &trial, { query->captures[0], query->captures[1] } };
	if (given)
		trial.range = given->range;
	struct call_view views[2];
	size_t count, end = 0;
	TRY(query_views(&narrowed, views, &count));
	for (size_t i = 0; i < count; i++)
		end = MAX(end, views[i].end_frame);

	workspace->range = trial.range;
	snprintf(workspace->range_text, sizeof(workspace->range_text), "frames %zu-%zu",
		 views->first_frame, end - 1);
	if (range_is_all(workspace->range)) {
		workspace->range_text[0] = 0;
		report_line(report, "Range: all frames");
	} else {
		report_line(report, "Range: %s", workspace->range_text);
	}
	static const struct table_column columns[] = {
		{ "first_frame", .unit = UNIT_COUNT },
		{ "last_frame", .unit = UNIT_COUNT },
		{ 0 },
	};
	static const struct table_schema schema = { "range", columns, FOR_PROGRAMS };
	TABLE_ADD(report_table(report, &schema), cell_if(end, cell_int(views->first_frame)),
		  cell_if(end, cell_int((int64_t)end - 1)));
	return NULL;
}

const struct command range_command = {
	.name = "range",
	.summary = "narrow all later commands to some frames",
	.help = "\"range 100-\" leaves out a loading screen, and \"range all\" undoes it.\n"
		"With no frames, it shows the range.",
	.options = OPTIONS(&option_frames),
	.captures = 1,
	.run = run,
};
