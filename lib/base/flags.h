/*
 * The command line, by the rules of Go's flag package: -x equals --x, a value is "-x v" or "-x=v",
 * a boolean is bare or "-x=true|false", and the last repeat wins. Unlike in Go, flags may follow
 * the operands. Parsing, -help and the shells' completion come from one table, and the man pages
 * from -help. -help, -version and -complete (see flags_complete.h) are built in.
 */
#pragma once

#include "base/error.h"
#include "base/strlist.h"

#include <stdint.h>

enum exit_status {
	STATUS_OK = 0,
	STATUS_FAILURE = 1,
	STATUS_USAGE = 2,
	STATUS_REGRESSION = 3,
	STATUS_INCONCLUSIVE = 4,
};

/* Exactly one of the five pointers is set. What it points to holds the default. */
struct flag {
	const char *name;
	const char *argument; /* "N". FILE, KEY, REF, DIR, BOARD and LIST complete as such. */
	const char *help;
	bool *boolean;
	const char **text; /* points into argv */
	int64_t *integer;
	double *number;
	struct strlist *list; /* every repeat is added */

	const char **first; /* optional; gets the first value given to any flag that shares it */

	/* For completion only: the values with spaces between, or a function that adds them. */
	const char *choices;
	void (*list_choices)(struct strlist *choices);
};

/* -help and -version, as rows without a pointer. */
extern const struct flag built_in_flags[];

struct program {
	const char *name; /* of a subcommand: "PROGRAM SUBCOMMAND" */
	const char *summary;
	const char *usage;	  /* one form on each line, without the name */
	const char *details;	  /* printed last; may be NULL */
	const struct flag *flags; /* up to one without a name */
	/* Up to a NULL. With any, flags end at the first operand. */
	const struct program *const *subcommands;
};

struct operands {
	struct strlist words;
	size_t before_dashes; /* how many stood before "--"; all of them if there was none */
};

/*
 * Returns true if the program is to go on. Otherwise the help, the version or an error has been
 * printed, and *@status is the exit status. The caller frees the operands' words either way.
 */
bool flags_parse(const struct program *program, int argc, char **argv, struct operands *operands,
		 int *status);

/* The flag of that name, or NULL. */
const struct flag *program_flag(const struct program *program, const char *name);

/* "hardware", of "get_device_info hardware". */
const char *subcommand_name(const struct program *subcommand);

/* The end of every main: prints and destroys @err, if any, flushes stdout, and picks the status. */
int program_finish(const struct program *program, struct error *err);
