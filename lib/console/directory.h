/* Operands that are directories: of one run's captures, which are opened, or of many runs. */
#pragma once

#include "console/command.h"

/* Like operand_open(). A path that does not exist may be what the names of one run's captures start
 * with, up to a dot; that picks the run out of a directory of many. */
MUST_CHECK struct error *operand_open_run(const char *path, struct operand *operand);

/* If no directory holds more than one run, their captures are opened as files would be. Then gives
 * all captures their labels. */
MUST_CHECK struct error *workspace_enter_runs(struct workspace *workspace);

/* For directories of runs: show-prof, and the greeting, which adds commands to @next. */
extern const struct command directory_prof_command;
MUST_CHECK struct error *greet_directory(struct workspace *workspace, struct report *report,
					 struct strlist *next);
