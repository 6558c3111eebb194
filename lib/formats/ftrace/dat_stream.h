/* The records of one CPU, from the pages of its ring buffer. */
#pragma once

#include "formats/ftrace/dat_header.h"

struct dat_stream {
	struct dat_record record; /* the current one */
	bool lost;		  /* events are missing before it */
	uint64_t lost_count;	  /* 0 if the page does not say */

	const struct dat_header *header;
	const struct dat_buffer *buffer;
	struct dat_cursor cursor;
	char part[32];
	uint64_t left; /* bytes, or packed blocks */
	struct strbuf block;
	size_t next_page;	 /* in the block */
	const uint8_t *at, *end; /* in the page */
	uint64_t clock;
	bool after_blank;
};

/* The stream may not move afterwards. Both leave any error in its cursor. */
void dat_stream_init(struct dat_stream *stream, const struct dat_header *header,
		     const struct dat_buffer *buffer, const struct dat_cpu *cpu);
bool dat_stream_next(struct dat_stream *stream);
void dat_stream_deinit(struct dat_stream *stream);

/* Notes that the current page is damaged. Returns false. */
bool dat_stream_fail(struct dat_stream *stream, const char *fault);
