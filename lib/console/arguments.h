/* Turns the words after a command's name into the arguments of a query. */
#pragma once

#include "console/command.h"

/* A command as it is used on the parts that are open. */
#define USAGE_MAX_OPTIONS 24
struct usage {
	const struct command *command;
	enum part_kind part; /* that it is turned to first, if it needs any */
	unsigned parts;	     /* that it may draw on */
	const struct command_option *options[USAGE_MAX_OPTIONS + 1]; /* up to a NULL */
	/* These are checked, and then ignored with a warning. May be NULL. */
	const struct command_option *const *tolerated;
};

MUST_CHECK struct error *arguments_parse(const struct usage *usage, char *const *words,
					 struct query *query);
void arguments_deinit(struct query *query);

/* The option among @options that "name" or "name=value" means, or NULL. */
const struct command_option *option_find(const struct command_option *const *options,
					 const char *word);

/* Whether it is written with its name. A file or a range is written as its bare value; a name or a
 * pattern only may be. */
bool option_is_keyed(const struct command_option *option);

/* How an option is written: "p1", "n=N", "clock=cpu|gpu", "FILE". The caller frees it. */
char *option_form(const struct command_option *option);
