/* What can be found out about a chunk of the text on any thread: all its lines but those of frames,
 * which start with a tab. */
#pragma once

#include "formats/perf_script/known.h"
#include "io/input_chunks.h"

struct outline_line {
	struct script_text text; /* without blanks at its end */
	const char *next;	 /* the line after it */
	bool is_header;
	union {
		struct sample_header header;
		struct digest stack; /* of an empty line behind frames: of those */
	};
};

/* A chunk's state. */
struct outline {
	struct outline_line *lines;
	size_t count, capacity;
};

struct chunk_reader *outline_reader_create(struct input *input);

/* Moves @text past a line, and returns that without the blanks at its end. */
struct script_text take_trimmed_line(const char **text, const char *end);
