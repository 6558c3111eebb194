/* A workload's shell line, with its placeholders [[trace-file]] and [[prof-file]]. */
#pragma once

#include "run/side.h"

#define TRACE_PLACEHOLDER "[[trace-file]]"
#define RESULT_PLACEHOLDER "[[prof-file]]"

/*
 * Gives the line for the testbed's trace, each path quoted as its place demands. A placeholder
 * among other words within quotes may be read by a second shell, as in sh -c '...', where no
 * quoting is right for certain. There, a trace with a troublesome name is reached through a
 * symlink.
 */
MUST_CHECK struct error *template_fill(const char *template, const struct testbed *testbed,
				       const char *result, char **line);

/* The same for one @placeholder and @path, anywhere. The others are left. */
MUST_CHECK struct error *template_place(const char *template, const char *placeholder,
					const char *path, char **line);

/* The length of the NAME=value word that the text starts with, or 0; and of all such words. */
size_t template_assignment_length(const char *word);
size_t template_assignments_length(const char *template);

/* The word after those, as it is written: the program that the line starts with. */
char *template_program(const char *template);

/* A copy with @flags behind the first word that ends in @program; NULL if it has no such word. */
char *template_add_flags(const char *template, const char *program, const char *flags);

/* The user's own replay command; NULL if the runner is to build passes. */
const char *template_of_replay(const struct side *side);

/* Fails if the side's settings do not suit any replay. */
MUST_CHECK struct error *template_vet_replay(const struct side *side);
