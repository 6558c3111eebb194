#include "console/frames/commands.h"

#define FRAMES_HELP "N, N1-N2, N- or all; frames count from 0"

const struct command_option option_frames = {
	.name = "frames",
	.type = OPTION_FRAMES,
	.argument = "FRAMES",
	.help = FRAMES_HELP,
	.positional = true,
};

const struct command_option option_implausible = {
	.name = "implausible",
	.type = OPTION_CHOICE,
	.argument = "keep",
	.help = "also count GPU times below 0 or longer than the run",
	.choices = CHOICES("drop", "keep"),
};

/* Unlike option_frames, it replaces the range. */
static const struct command_option option_new_range = { "frames", OPTION_FRAMES, "FRAMES",
							FRAMES_HELP, .positional = true };

struct error *query_apply_implausible(const struct query *query, const struct capture *capture)
{
	struct apitrace_profile *profile = capture->parts.profile;
	bool keep = profile && query_integer(query, &option_implausible, 0);
	if (profile && keep != profile->keeps_implausible)
		apitrace_keep_implausible(profile, keep);
	return keep ? error_prefix(apitrace_check_sums(profile), "%s", capture->label) : NULL;
}

struct error *narrow_to_frames(const struct query *query, struct view *view)
{
	TRY(query_apply_implausible(
		query, operand_find(&query->workspace->operands[view->side], view->kind)));
	struct range range = query->workspace->range;
	const struct argument *given = query_argument(query, &option_frames);
	if (given) {
		range.first = MAX(range.first, given->range.first);
		range.last = MIN(range.last, given->range.last);
	}
	if (range.first > range.last)
		return error_new("%s lies outside the range, %s; \"range all\" brings it back",
				 given ? given->text : "", query->workspace->range_text);
	int64_t frames = (int64_t)view->end_frame;
	if (range.first >= frames && !frames)
		return error_new("%s lists no frames; try show-prof, or replay with --pcpu",
				 view->label);
	if (range.first >= frames)
		return error_new("%s has no frame %" PRId64 "; its last is %" PRId64, view->label,
				 range.first, frames - 1);
	*view = view_of_frames(view, MAX(range.first, 0), MIN(range.last, frames) + 1);
	return NULL;
}

static const struct table_column columns[] = {
	{ "first_frame", .unit = UNIT_COUNT },
	{ "last_frame", .unit = UNIT_COUNT },
	{ 0 },
};
static const struct table_schema schema = { "range", columns, FOR_PROGRAMS };

static struct error *run(const struct query *query, struct report *report)
{
	struct workspace *workspace = query->workspace;
	const struct argument *given = query_argument(query, &option_new_range);
	struct workspace trial = *workspace;
	if (given)
		trial.range = given->range;
	struct query narrowed = { &trial };
	TRY(query_turn_to(&narrowed, PART_FRAMES));
	size_t first = query_first_view(&narrowed)->first_frame;
	size_t end =
		MAX(query_first_view(&narrowed)->end_frame, query_last_view(&narrowed)->end_frame);

	workspace->range = trial.range;
	workspace->range_text[0] = 0;
	if (!range_is_all(workspace->range))
		snprintf(workspace->range_text, sizeof(workspace->range_text), "frames %zu-%zu",
			 first, end - 1);
	report_line(report, "Range: %s", text_or(workspace->range_text, "all frames"));
	TABLE_ADD(report_table(report, &schema), cell_if(end, cell_int(first)),
		  cell_if(end, cell_int((int64_t)end - 1)));
	return NULL;
}

const struct command frame_range_command = {
	.name = "range",
	.summary = "narrow all later commands to some frames",
	.help = "\"range 100-\" leaves out a loading screen, and \"range all\" undoes it.\n"
		"With no frames, it shows the range.",
	.options = OPTIONS(&option_new_range),
	.needs = PART_BIT(PART_FRAMES),
	.sides = FIRST_SIDE,
	.run = run,
};
