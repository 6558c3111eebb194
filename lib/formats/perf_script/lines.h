/*
 * The lines that `perf script` prints for a sample. Brackets mark what -F can leave out:
 *
 *	COMM [PID/]TID [[CPU]] [SECONDS:] [PERIOD] EVENT:
 *		ADDRESS SYMBOL[+0xOFFSET] [(LIBRARY)]
 *
 * Frames run from the leaf to a blank line. Without a call graph, the one frame follows the event.
 * COMM is any 15 bytes, so a header is read from the right.
 */
#pragma once

#include "model/stacks.h"

struct script_text {
	const char *start, *end;
};

#define NO_PERIOD (-1)
#define RECORD_MARK "PERF_RECORD_"

struct sample_header {
	struct script_text thread;
	struct script_text event; /* without its last colon; may be empty */
	struct script_text rest;  /* a frame, a tracepoint's fields, or nothing */
	int64_t period;
	bool has_tid;
	bool is_record; /* no sample, but what --show-lost-events and the like add */
};

bool sample_header_parse(struct script_text line, struct sample_header *header);

struct frame_line {
	uint64_t place;		 /* equal for frames at one address */
	struct script_text code; /* the symbol and the library */
};

/* @text starts with the blanks before the address. */
bool frame_line_parse(struct script_text text, struct frame_line *frame);
/* Whether what follows an event is a frame, whose address fills 16 columns. */
bool frame_line_follows(const struct sample_header *header, struct frame_line *frame);
/* The "+0x1f" of a frame, unless its symbol has a plus too; else an empty text at its start. */
struct script_text frame_line_offset(struct script_text code);
/* An inlined frame has no library. */
struct frame_name frame_line_name(struct script_text code);

struct event_name {
	size_t length; /* without modifiers and settings */
	bool is_tracepoint, is_clock, user_only;
};
struct event_name event_name_parse(struct script_text event);
