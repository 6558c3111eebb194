#include "console/history_commands.h"

#include "base/text.h"
#include "console/common/page.h"
#include "console/verdict_commands.h"
#include "history/history.h"

static const struct command_option option_until = {
	.name = "until",
	.type = OPTION_TEXT,
	.argument = "LABEL",
	.help = "take this build as the newest, and fail if there is none",
};

bool workspace_is_history(const struct workspace *workspace)
{
	const char *dir = workspace_directory(workspace);
	return workspace->count == 1 && dir && history_lies_in(dir);
}

static struct error *read_history(const struct query *query, struct history **out)
{
	const char *dir = workspace_directory(query->workspace);
	if (query->workspace->count > 1 || !dir)
		return error_new(
			"start analyze with one directory, which holds result directories");
	struct history_options options = { .until = query_text(query, &option_until, NULL) };
	AUTO_FREE char *metric = NULL;
	TRY(query_verdict_options(query, &options.verdict, &metric));
	if (options.verdict.baseline)
		return error_new(
			"%s is a history, in which each side is compared with its own past; "
			"to compare sides, name one result directory",
			dir);
	return history_read(dir, &options, out);
}

bool query_has_no_history(const struct query *query)
{
	return !workspace_is_history(query->workspace);
}

struct error *query_check_no_history(const struct query *query)
{
	return query_has_no_history(query)
		       ? NULL
		       : error_new("%s is a history; start analyze with one of its result "
				   "directories, or with two to compare",
				   workspace_directory(query->workspace));
}

struct error *history_answer(const struct query *query, unsigned details, struct report *report)
{
	AUTO(history) *history = NULL;
	TRY(read_history(query, &history));
	TRY(history_explain(history));
	struct verdict_files files;
	TRY(query_verdict_files(query, &files));
	TRY(history_save(history, &files));
	history_report(history,
		       details | (query_argument(query, &option_every_row) ? HISTORY_ALL_ROWS : 0),
		       report);
	workspace_note_gate(query->workspace, history_status(history));
	return NULL;
}

struct error *history_save_page(const struct query *query, struct report *report)
{
	AUTO(history) *history = NULL;
	TRY(read_history(query, &history));
	TRY(history_explain(history));
	AUTO(report) *page = history_page(history, !query_page_is_markdown(query));
	return query_save_page(query, page, report);
}

struct error *history_greet(struct workspace *workspace, struct report *report)
{
	AUTO(history) *history = NULL;
	TRY(read_history(&(struct query){ .workspace = workspace }, &history));
	history_add_findings(history, 0, report);
	return NULL;
}

static struct error *run_history(const struct query *query, struct report *report)
{
	return history_answer(query, 0, report);
}

static bool has_history(const struct query *query)
{
	return workspace_is_history(query->workspace);
}

const struct command history_command = {
	.name = "history",
	.summary = "in which build each workload got slower or faster, and why",
	.help = "Takes a tree of result directories, in the order in which they were created.\n"
		"Each build is one sample. A step takes three builds before it and three after,\n"
		"and comes with its size, its cause and what else changed. With -fail-above, the\n"
		"newest build is judged against those since the last step. On such a tree,\n"
		"verdict judges the newest build, and report plots the trends.",
	.options = OPTIONS(&option_metric, &option_judged_task, &option_until, &option_same,
			   &option_every_row, &option_markdown, &option_junit, &option_html),
	.run = run_history,
	.applies = has_history,
};
