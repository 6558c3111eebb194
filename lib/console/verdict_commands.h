/* The console's commands on repeated runs. None of them loads a capture. */
#pragma once

#include "console/command.h"

extern const struct command verdict_command, verdict_explain_command, verdict_report_command;

/* Whether there is anything to compare: two operands, or a result directory. */
bool verdict_has_sides(const struct workspace *workspace);

/* The findings alone. */
MUST_CHECK struct error *verdict_greet(struct workspace *workspace, struct report *report);
