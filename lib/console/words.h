/*
 * The words of a command line. White space parts them, unless it is inside '...' or "...". A
 * backslash protects a space or a quote, and is otherwise itself, so f=\d+ needs no quoting.
 */
#pragma once

#include "base/strbuf.h"
#include "base/strlist.h"

struct line_end {
	size_t word_start; /* where the word that touches the end begins; the end, if none does */
	char open_quote;   /* or 0 */
};

/* A line whose first word starts with # has no words. */
struct line_end words_split(const char *line, struct strlist *words);

/* Adds @text so that it reads back unchanged inside @quote, which is 0 outside of quotes. */
void words_escape(struct strbuf *line, const char *text, char quote);
