/* One of the things being compared: a board, or a variant on a board. */
#pragma once

#include "run/testbed.h"

struct runner;

struct side {
	char *name;
	struct testbed *testbed;
	const struct variant_config *variant; /* never NULL */
	const char *command;		      /* the variant's, else the plan's; may be NULL */
	struct strlist env;		      /* DISPLAY, the board's, then the variant's */
	struct strlist secrets; /* for secrets_mask(): those, and what its lines spell out */
	char *products;		/* the folder here that its build filled, or NULL */

	/* Learnt from the board. */
	struct side_notes {
		const struct runner *runner;
		void *notes;
	} * notes;
	size_t notes_count;
	unsigned libraries_generation; /* the lease's, when they were last found */
	bool description_is_due;
	struct json_object *hardware; /* from side_describe(), until it is stored */
};

/* @variant and @command may be NULL. */
void side_init(struct side *side, const char *name, struct testbed *testbed,
	       const struct variant_config *variant, const char *command);
void side_deinit(struct side *side);

/* Adds " as NAME" to the title of a run, where the side is a variant or a build. */
void side_add_to_title(const struct side *side, struct strbuf *title);

/* What @runner has learnt of the side. It starts as zeros. */
NEVER_NULL void *side_notes(struct side *side, const struct runner *runner);

/* The value that the last NAME=value of @env gives a variable, or NULL. */
const char *env_value(const struct strlist *env, const char *name);
