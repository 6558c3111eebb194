/*
 * One line of a kernel trace in text: a head (text_head.h), then "EVENT: FIELDS". Names may hold
 * anything, so the fields that follow one are checked as a whole.
 */
#pragma once

#include "formats/ftrace/recorder.h"

enum line_kind {
	LINE_IGNORED, /* blank, a comment, or part of the preamble */
	LINE_FOREIGN,
	LINE_OVERWRITTEN, /* the preamble counts more entries written than kept */
	LINE_LOSS,
	LINE_OTHER_EVENT,
	LINE_SCHED_EVENT,
	LINE_GPU_EVENT,
	LINE_MARKER,
	LINE_BROKEN,
};

/* Its pointers lead into the line. */
struct text_line {
	struct event_head head; /* of a loss, the CPU */
	uint8_t kind;
	bool has_flags;
	union {
		uint64_t lost; /* 0 if the marker does not say */
		struct event_body body;
		struct {
			const struct gpu_kind *kind;
			const char *fields, *end;
		} gpu;
		struct {
			const char *text, *end;
		} marker;
		struct {
			const char *expected;
			const char *found, *end;
		} broken;
	};
};

/* The line lies before @end, where a byte may be read that is no digit and no space. */
void text_line_parse(const char *text, const char *end, struct text_line *line);

/* False if a field is missing, as when the kernel's event is not the one that is known. */
bool text_line_gpu_values(const struct text_line *line, struct gpu_values *values);
