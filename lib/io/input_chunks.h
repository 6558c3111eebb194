/*
 * Text in chunks of whole lines, parsed on all cores and delivered in order, in bounded memory.
 *
 * Threads read and parse a few chunks ahead of the caller. A parser sees its chunk alone; whatever
 * depends on earlier lines is for the caller to do with the results. Each of the few buffers has
 * its own parser state, which is used again for later chunks.
 */
#pragma once

#include "io/input.h"

/* A longer line is an error. Text that is not made of lines goes through input_read(). */
#define INPUT_MAX_LINE_BYTES (1 << 20)

/* This many bytes before and after a chunk's text may be read, for vector code. */
#define CHUNK_PADDING 128

struct chunk {
	const char *text; /* never empty, and ends in a newline */
	size_t length;
	bool unterminated; /* the input ended inside the last line; its newline is ours */
	void *state;	   /* the parser's: zeroed at first */
};

struct chunk_options {
	void (*parse)(const struct chunk *chunk, const void *context); /* on any thread; or NULL */
	const void *context;
	size_t state_size;
	void (*state_deinit)(void *state); /* may be NULL */
	unsigned threads;		   /* with the caller's; 0 means all cores */
	size_t chunk_bytes;		   /* 0 means the default */
};

/* @input must outlive the reader, and is of no further use once that is destroyed. */
struct chunk_reader *chunk_reader_create(struct input *input, const struct chunk_options *options);
void chunk_reader_destroy(struct chunk_reader *reader);
DEFINE_AUTO(chunk_reader)

/* The next chunk, valid until the next call; NULL at the end, and after an error. */
MUST_CHECK struct error *chunk_reader_next(struct chunk_reader *reader, const struct chunk **chunk);

/*
 * For an error in the text. Damaged compressed data yields nonsense before its checksum is reached,
 * so this reads on, for up to 256 MiB, and returns the damage, if any, in place of @err.
 */
MUST_CHECK struct error *chunk_reader_blame(struct chunk_reader *reader, struct error *err);
