/* The shell line of a replay, with its placeholders [[trace-file]] and [[prof-file]]. */
#pragma once

#include "base/error.h"
#include "base/strbuf.h"

#define TRACE_PLACEHOLDER "[[trace-file]]"
#define RESULT_PLACEHOLDER "[[prof-file]]"

/*
 * Adds the line to @line, each path quoted as its place demands. A placeholder among other words
 * within quotes may be read by a second shell, as in sh -c '...', where no quoting is right for
 * certain. There, a trace with a troublesome name is reached through the symlink @alias.
 */
MUST_CHECK struct error *template_fill(const char *template, const char *trace, const char *alias,
				       const char *result, struct strbuf *line);

/* The length of the NAME=value words that the line starts with. */
size_t template_assignments_length(const char *template);

/* The word after those, as it is written: the program that the line starts with. */
char *template_program(const char *template);
