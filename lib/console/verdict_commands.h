/* The console's commands on repeated runs. None of them loads a capture. */
#pragma once

#include "console/command.h"
#include "verdict/verdict.h"

extern const struct command verdict_command, verdict_explain_command, verdict_report_command;
extern const struct command_option option_baseline;

/* Whether there is anything to compare: two operands, or a result directory. */
bool verdict_has_sides(const struct workspace *workspace);

/* The findings alone. */
MUST_CHECK struct error *verdict_greet(struct workspace *workspace, struct report *report);

/* What a history shares with them. @of_task may get a text that @options uses; free it after. */
extern const struct command_option option_metric, option_judged_task, option_same, option_every_row;
extern const struct command_option option_markdown, option_junit, option_html;
MUST_CHECK struct error *query_verdict_options(const struct query *query,
					       struct verdict_options *options, char **of_task);
MUST_CHECK struct error *query_verdict_files(const struct query *query,
					     struct verdict_files *files);
/* The worst of a session's verdicts decides its exit status. */
void workspace_note_gate(struct workspace *workspace, enum exit_status status);
