/* The file that a command writes. */
#pragma once

#include "console/command.h"
#include "report/report.h"

/* The value of @option, else @fallback. Fails if that is one of the open captures, or as
 * query_check() does. */
MUST_CHECK struct error *query_destination(const struct query *query,
					   const struct command_option *option,
					   const char *fallback, const char **path);

/* Warns if @path, which holds what files with @ending do, is named as another kind of output. */
void warn_of_ending(const char *path, const char *ending, struct report *report);

/* out=FILE: see query_save_plot(). */
extern const struct command_option option_picture;

/* Saves @plot where option_picture says, else as @fallback unless that is NULL, and shows it to
 * a person at the prompt. */
MUST_CHECK struct error *query_save_plot(const struct query *query, const struct plot *plot,
					 const char *fallback, struct report *report);
