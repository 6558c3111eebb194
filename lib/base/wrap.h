/*
 * Breaking prose between words. With @columns 0, as for a pipe, text is added as it is.
 *
 * What a person may copy stays usable. A word wider than the screen, such as a path, is left whole
 * for the terminal to fold. A phrase in quotes is kept on one line if it fits on one. A shell
 * command at the end of a line gets lines of its own, which end in backslashes.
 */
#pragma once

#include "base/strbuf.h"

/* A line that is too wide goes on under its indent, or under what follows a gap of two spaces. */
void wrap_add(struct strbuf *buf, const char *text, size_t columns);

/* For paragraphs that were broken by hand: a line that is not indented continues the one above. */
void wrap_add_paragraphs(struct strbuf *buf, const char *text, size_t columns);

/* Adds @label and then @text, whose first line goes on under its own start. */
void wrap_add_labelled(struct strbuf *buf, const char *label, const char *text, size_t columns);

/* The bytes of @text that make a first line of at most @width columns, but for a wider word. */
size_t wrap_line_length(const char *text, size_t width);
