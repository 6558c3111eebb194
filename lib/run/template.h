/* A workload's shell line, with its placeholders [[trace-file]] and [[prof-file]]. */
#pragma once

#include "run/testbed.h"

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

/* The length of the NAME=value words that the line starts with. */
size_t template_assignments_length(const char *template);

/* The word after those, as it is written: the program that the line starts with. */
char *template_program(const char *template);
