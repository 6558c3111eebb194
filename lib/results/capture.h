/*
 * What the user asked to have analysed. An operand is one side of a comparison, and holds captures;
 * a capture is a file or a set of them, which is recognised when it is opened and read only when it
 * is needed.
 */
#pragma once

#include "formats/format.h"
#include "model/summary.h"

#include <stdint.h>

struct capture {
	char *path;
	struct strlist more_files; /* the paths of its other files */
	char *choice;		   /* of a program in the file, or NULL */
	char *label;		   /* the base name, unless the other operand has that too */
	const struct format *format;
	struct input *input; /* open from the recognition to the first reading */
	bool rereadable;     /* a file, not a pipe */

	bool loaded;
	struct parts parts; /* empty until then, but for warnings */
};

/* "-" is standard input. FILE#NAME chooses among the programs in a file. */
MUST_CHECK struct error *capture_open(const char *path, struct capture **out);
void capture_destroy(struct capture *capture);
DEFINE_AUTO(capture)

/* The set of parts that it stores; before the load, those that its format always gives. */
unsigned capture_parts(const struct capture *capture);

/* Does nothing the second time. */
MUST_CHECK struct error *capture_load(struct capture *capture);

/* Keeps none of its rows. */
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

/* The same set, of all its captures. */
unsigned operand_parts(const struct operand *operand);
/* The capture that stores that part, or else its host; or NULL. */
struct capture *operand_find(const struct operand *operand, enum part_kind kind);
