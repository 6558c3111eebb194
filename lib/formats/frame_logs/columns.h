/* The header of a table of frames: who wrote it, and where its columns are. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum frame_writer {
	WRITER_MANGOHUD,
	WRITER_OVERLAY,
	WRITER_PRESENTMON,
	WRITER_MANGOHUD_SUMMARY, /* holds no frames */
};

enum frame_column {
	COLUMN_TIME,
	COLUMN_FPS,
	COLUMN_ELAPSED,
	COLUMN_FRAMES, /* that a row stands for */
	COLUMN_PROGRAM,
	COLUMN_PROCESS,
	COLUMN_SWAP_CHAIN,
	FRAME_COLUMNS,
};

#define NO_COLUMN (-1)
#define MAX_FIELDS 256

struct frame_header {
	enum frame_writer writer;
	char separator;
	int places[FRAME_COLUMNS];
	int count; /* of all its fields */
};

/* A field without its quotes and the blanks around it. */
struct csv_field {
	const char *text;
	size_t length;
};

/* Splits up to @most fields off the start of a line, and returns how many there were. */
int csv_split(const char *line, const char *end, char separator, struct csv_field *fields,
	      int most);

/* Whether the line is such a header. */
bool frame_header_read(const char *line, const char *end, struct frame_header *header);
