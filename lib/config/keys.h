/*
 * Every key of the configuration, as table rows. The loader reads them, and `make reference` turns
 * them into docs/config.md, a man page and the JSON Schema.
 */
#pragma once

#include "config/config.h"

enum key_type {
	KEY_TEXT,
	KEY_PATH,      /* on this machine: "~" is expanded */
	KEY_WORD,      /* a text, or a number taken as one */
	KEY_FREQUENCY, /* "min", "max", or a number */
	KEY_COMMAND,   /* a shell line, or an array of words */
	KEY_BOOL,
	KEY_INT,
	KEY_OPTIONAL_INT,
	KEY_RUNS, /* a KEY_INT, or "auto" */
	KEY_NUMBER,
	KEY_TEXTS,
	KEY_PATHS,
	KEY_ENV,
	KEY_OBJECT,
	KEY_OPTIONAL_OBJECT, /* the field is a pointer */
	KEY_VARIANTS,
};

struct key {
	const char *name;
	enum key_type type;
	size_t offset;
	const struct key *members; /* of an object; up to one without a name */
	size_t size;		   /* of an object */
	const char *choices;	   /* the allowed texts, with spaces between */
	int64_t min, max;
	const char *help;	/* one line of Markdown */
	const char *by_default; /* for people; the code that reads the field supplies the value */
	bool may_change;	/* before a -resume, since it does not change what is measured */
};

/* The sections of a device (struct device_config), and the others (struct config). */
extern const struct key device_sections[];
extern const struct key tool_sections[];

/* Of the structs that say how a side is run. */
extern const struct key harvest_keys[], variant_keys[], profiler_keys[], control_keys[];
