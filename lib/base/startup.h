/* What a program inherits and must cope with: limits, signal settings, streams that are closed. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

/*
 * For the start of a program, before it has threads. From then on a write past `ulimit -f` fails
 * as one to a full disk does, a write to a closed pipe ends the program quietly, and threads take
 * little of what `ulimit -v` allows.
 */
void startup_prepare(void);

/* Whether @stream is a pipe that nobody reads any more. A program that has work to finish ignores
 * SIGPIPE, and then takes no failed write to such a stream for an error. */
bool pipe_is_closed(FILE *stream);
