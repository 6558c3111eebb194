/*
 * Asking a machine about itself, in one round trip. The script (probe.sh and a part for the
 * question) only finds and prints, in "KEY VALUE" lines; all parsing is done at our end. So this
 * machine, a board of any architecture and a mounted image are probed by the same code.
 */
#pragma once

#include "remote/command.h"

struct probe_site {
	struct board *board;	  /* connected */
	const char *root;	  /* a tree on the board to look at instead, or NULL */
	struct strlist *warnings; /* receives what could not be read */
};

/* The lines of an answer, in order. Keys repeat, and values are trimmed. */
struct findings {
	struct finding {
		const char *key;
		char *value;
	} * items;
	size_t count;
	char *text;
};

#define FINDINGS(name) CLEANUP(findings_deinit) struct findings name = { 0 }
void findings_deinit(struct findings *findings);

/* Runs @script with the functions of probe.sh. */
MUST_CHECK struct error *probe_run(const struct probe_site *site, const char *script,
				   struct findings *findings);

/* The first finding with this key behind @after, which is NULL to start; NULL if there is none. */
struct finding *findings_next(const struct findings *findings, const char *key,
			      const struct finding *after);
#define FOR_EACH_FINDING(each, findings, key)                                                      \
	for (struct finding * (each) = NULL; ((each) = findings_next(findings, key, each));)

/* The first value for @key that is not empty, or NULL. */
const char *findings_text(const struct findings *findings, const char *key);

/* Cuts blanks and quotes from both ends, in place. */
char *finding_unquote(char *text);

/* Splits "name: value" or the like at the first of @signs, in place. False if there is none. */
bool finding_split(char *line, const char *signs, char **name, char **value);

/* The login name on the board: $USER, else what the system says, else the uid. */
MUST_CHECK struct error *probe_user(const struct probe_site *site, char **user);
