/* The commands that apply to what is open: the session's own, then those of each format. */
#pragma once

#include "console/command.h"

struct catalogue {
	struct catalogue_entry {
		const struct command *command;
		const struct format *format; /* NULL for one of the session's own */
	} * entries;			     /* sorted by name */
	size_t count;
};

#define CATALOGUE(name, workspace)                                                                 \
	CLEANUP(catalogue_deinit) struct catalogue name = catalogue_of(workspace)
struct catalogue catalogue_of(const struct workspace *workspace);
void catalogue_deinit(struct catalogue *catalogue);

/* Where several formats of a run have a command, FORMAT:NAME picks one that does not lead. Where
 * there is no such command, the error suggests one, or says what it needs. */
MUST_CHECK struct error *catalogue_find(const struct workspace *workspace, const char *name,
					struct catalogue_entry *entry);

/* The format's own command of that name, or NULL. */
const struct command *format_find_command(const struct format *format, const char *name);

/* Adds the commands of every format, some of them more than once. */
void catalogue_list_names(struct strlist *names);

extern const struct command help_command;

/* Up to a NULL: those that stand in for a format's own where an operand is a directory of runs. */
extern const struct command *const directory_commands[];
