/* A directory of result directories, as a history of builds. */
#pragma once

#include "console/command.h"

extern const struct command history_command;

bool workspace_is_history(const struct workspace *workspace);

/* For the commands that take runs, but not those of many builds. */
bool query_has_no_history(const struct query *query);
MUST_CHECK struct error *query_check_no_history(const struct query *query);

/* What verdict, explain and report do there, with the @details of history_report(). */
MUST_CHECK struct error *history_answer(const struct query *query, unsigned details,
					struct report *report);
MUST_CHECK struct error *history_save_page(const struct query *query, struct report *report);
MUST_CHECK struct error *history_greet(struct workspace *workspace, struct report *report);
