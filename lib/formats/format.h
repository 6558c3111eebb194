/*
 * A kind of capture that the suite reads. A format is one constant struct in its own folder, and
 * one row of the table in format.c.
 *
 * There are two ways to read a capture. A summary is streamed and small, so that many runs can be
 * compared. A load keeps every row, for the format's console commands.
 */
#pragma once

#include "base/error.h"
#include "base/strlist.h"

#include <stdbool.h>

struct capture;
struct command;
struct command_option;
struct input;
struct query;
struct report;
struct summary;

struct format {
	const char *name;    /* as scripts see it: "apitrace" */
	const char *summary; /* for people: "a glretrace profile" */

	/* Whether the first bytes of a file, once decompressed, are this format's. */
	bool (*sniff)(const char *head, size_t length);

	/*
	 * Both read @input to its end, and may run in several threads at once on different
	 * captures. A load sets the capture's data and @complete, and adds to its warnings.
	 */
	struct error *(*summarise)(struct input *input, struct summary *summary);
	struct error *(*load)(struct input *input, struct capture *capture);
	void (*destroy)(void *data);

	/*
	 * Optional, for formats whose captures may be several files. Those with the same recording,
	 * a text that the caller frees, are one capture: a load finds the others in its
	 * @more_files, and summarise_files() stands in for summarise(). A file with none stands
	 * alone.
	 */
	char *(*recording)(struct input *input);
	struct error *(*summarise_files)(struct input *input, const struct strlist *more_files,
					 struct summary *summary);

	/* Optional. Fails unless two loaded captures can be compared; may add remarks to @notes. */
	struct error *(*check)(const struct capture *a, const struct capture *b,
			       struct strlist *notes);

	/* Optional. What the console shows of capture @side on opening: a few indented lines. Adds
	 * the commands that are worth trying to @next. */
	struct error *(*greet)(const struct query *query, int side, struct report *report,
			       struct strlist *next);

	/* Optional. Adds the names in a loaded capture, for Tab completion. */
	void (*list_names)(const struct capture *capture, struct strlist *names);

	const struct command *const *commands; /* up to a NULL */

	/* Up to a NULL. A command with options accepts these too, and warns that it ignores them.
	 */
	const struct command_option *const *tolerated_options;
};

/* Up to a NULL, in the order in which they are tried. Of a run's captures, the first in this
 * order leads: it gives the primary metric, and the commands that several formats have. */
extern const struct format *const formats[];

/* The format of a file that starts with @head, or NULL. */
const struct format *format_recognise(const char *head, size_t length);
