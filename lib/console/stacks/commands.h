/* The commands for stacks, and what they share. */
#pragma once

#include "console/part.h"
#include "measures/stacks/function_causes.h"

extern const struct command show_functions_command, directory_functions_command;
extern const struct contribution stacks_explain;

/* by=function|library: its integer is an enum split_by. */
extern const struct command_option option_split;

/* Of the two views of @query, each as a side of one run. */
MUST_CHECK struct error *stacks_add_causes(const struct query *query, struct report *report);
