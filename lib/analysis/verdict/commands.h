/* The console's commands on repeated runs. None of them loads a capture. */
#pragma once

#include "formats/command.h"

extern const struct command verdict_command;

/* Up to a NULL: those that stand in for a format's own where an operand is a directory. */
extern const struct command *const directory_commands[];

MUST_CHECK struct error *greet_directory(struct workspace *workspace, struct report *report);
