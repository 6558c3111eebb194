/* The commands for the result directory of a bisection. */
#pragma once

#include "console/command.h"

extern const struct command culprit_command;

/* Whether the one operand is such a directory. */
bool workspace_is_bisection(const struct workspace *workspace);

/* What stands in for the verdict's page and greeting there. */
MUST_CHECK struct error *culprit_save_page(const struct query *query, struct report *report);
MUST_CHECK struct error *culprit_greet(struct workspace *workspace, struct report *report);
