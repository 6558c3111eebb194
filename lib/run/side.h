/* One of the things being compared: a board, or a variant on a board. */
#pragma once

#include "run/testbed.h"

struct side {
	char *name;
	struct testbed *testbed;
	const struct variant_config *variant; /* never NULL */
	struct strlist env;		      /* DISPLAY, the board's, then the variant's */

	/* Learnt from the board. */
	char *replayer;	     /* the start of a command line, for passes */
	char *replayer_path; /* the program in that; NULL if it is several words */
	bool display_failed, display_worked, surfaceless;
	char *gl_info; /* what glxinfo printed */
	unsigned gl_info_generation;
	bool description_is_due;
	struct json_object *hardware; /* from side_describe(), until it is stored */
};

/* @variant may be NULL. */
void side_init(struct side *side, const char *name, struct testbed *testbed,
	       const struct variant_config *variant);
void side_deinit(struct side *side);

/* The value that the side's environment gives a variable, or NULL. */
const char *side_getenv(const struct side *side, const char *name);

/* The user's own replay command; NULL if we are to build passes. */
const char *side_replay_template(const struct side *side);
