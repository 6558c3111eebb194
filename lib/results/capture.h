/*
 * What the user asked to have analysed. An operand is one side of a comparison, and holds captures;
 * a capture is a file or a set of them, which is recognised when it is opened and read only when it
 * is needed.
 */
#pragma once

#include "formats/format.h"
#include "model/window.h"

#include <stdint.h>

struct capture {
	char *path;
	struct strlist more_files; /* the paths of its other files */
	char *label;		   /* the base name, unless the other operand has that too */
	const struct format *format;
	struct input *input; /* open from the recognition to the first reading */
	bool rereadable;     /* a file, not a pipe */

	/* Set by a load. */
	void *data;    /* the format's own */
	bool complete; /* the run reached its end, and so does the file */
	char *extent;  /* how much was read: "300 frames" */
	struct strlist warnings;
	struct time_axis times; /* by formats that have one */
};

/* "-" is standard input. */
MUST_CHECK struct error *capture_open(const char *path, struct capture **out);
void capture_destroy(struct capture *capture);
DEFINE_AUTO(capture)

/* Does nothing the second time. */
MUST_CHECK struct error *capture_load(struct capture *capture);

/* Streams the file, and keeps none of its rows. */
MUST_CHECK struct error *capture_summarise(struct capture *capture, struct summary **out);

struct operand {
	char *directory; /* of runs, which are summarised one by one: then there are no captures */
	char *run_directory; /* that the captures of one run came from, or NULL */
	struct capture **captures;
	size_t count;
};

MUST_CHECK struct error *operand_open(const char *path, struct operand *operand);
void operand_deinit(struct operand *operand);

/* Lengthens the labels that both have, so that no command need care. */
void operands_tell_apart(const struct operand operands[2]);

/* The operand's capture of @format, or NULL. */
struct capture *operand_find(const struct operand *operand, const struct format *format);
