/* The table of commands, and those of them that apply to what is open. */
#pragma once

#include "console/arguments.h"

struct catalogue {
	struct usage *entries; /* sorted by name */
	size_t count;
};

#define CATALOGUE(name, workspace)                                                                 \
	CLEANUP(catalogue_deinit) struct catalogue name = catalogue_of(workspace)
/* The session's own commands, and those for the parts that are open. */
struct catalogue catalogue_of(const struct workspace *workspace);
/* Those alone for a directory of runs; for a set of stored parts. */
struct catalogue catalogue_of_runs(void);
struct catalogue catalogue_of_parts(unsigned stored);
void catalogue_deinit(struct catalogue *catalogue);

/*
 * The command that a line means. Where several parts have one of that name, it is the first whose
 * options fit the other @words, which may be NULL; PART:NAME picks one. Where there is no such
 * command, the error suggests one, or says what it needs.
 */
MUST_CHECK struct error *catalogue_find(const struct workspace *workspace, const char *name,
					char *const *words, struct usage *usage);
/* Whether @name is a command for some part, so that the answer depends on what a load finds. */
bool catalogue_needs_parts(const char *name);
/* Adds the commands of every part, some of them more than once. */
void catalogue_list_names(struct strlist *names);

/* The parts whose contributions make up a common command. */
unsigned usage_contributors(const struct usage *usage);
/* Its paragraphs of help, or an empty text. The caller frees it. */
char *usage_help(const struct usage *usage);

extern const struct command help_command;
