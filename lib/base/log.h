/*
 * The one way to stderr: whole lines from any thread, with control characters made harmless, above
 * the live lines that progress.h keeps at the foot of a terminal, and broken to fit its width.
 */
#pragma once

#include "base/error.h"

#include <stdbool.h>

void log_note(const char *format, ...) PRINTF(1, 2);
void log_warning(const char *format, ...) PRINTF(1, 2);

/* A note that only -verbose shows. */
void log_detail(const char *format, ...) PRINTF(1, 2);
void log_set_verbose(bool verbose);

/* Prints "Error: ..." and destroys @err. Returns whether there was one. */
bool log_error(struct error *err);

/* Prints a line on stdout, now, without tearing the live lines. */
void log_result(const char *format, ...) PRINTF(1, 2);

/* Whether stderr is a terminal that can redraw lines. */
bool log_is_live(void);

/* Replaces the live lines, each of which ends in a newline. "" removes them. */
void log_set_footer(const char *lines);

/* Between these two, other threads print nothing and the live lines are gone: for a prompt. */
void log_pause(void);
void log_resume(void);
