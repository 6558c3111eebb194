/* Text one line at a time, in bounded memory. Lines are limited as in input_chunks.h. */
#pragma once

#include "io/input_chunks.h"

struct line {
	const char *text; /* without its LF or CRLF; a NUL follows. NULL at the end of the input */
	size_t length;
	uint64_t number;   /* from 1 */
	bool unterminated; /* the input ended inside this line */
};

/* @input must outlive the reader. */
struct line_reader *line_reader_create(struct input *input);
void line_reader_destroy(struct line_reader *reader);
DEFINE_AUTO(line_reader)

/* The text is valid until the next call. */
MUST_CHECK struct error *line_reader_next(struct line_reader *reader, struct line *line);
