/*
 * Splits a chunk of a profile into rows and other lines, knowing nothing of what came before it.
 * It takes every row to be in the standard order; the scan, which has seen the header, reads the
 * text again where that was wrong.
 *
 * There is a tokenizer for each instruction set. They all give the same batch: a vector one hands
 * any line out of the ordinary to the portable code. These files need only the C library.
 */
#pragma once

#include "base/names.h"
#include "model/apitrace_row.h"

#include <stddef.h>

/* This many bytes before and after the text must be readable. */
#define TOKENIZE_PADDING 128

#define SHORT_NAME_BYTES 32
#define NAME_CACHE_BITS 9

/* A line that is not a row. Offsets count from the start of the text. */
struct batch_mark {
	uint32_t rows_before;
	uint32_t begin, end; /* the end lies behind the newline */
	bool is_frame_end;
};

/* A zeroed struct is an empty batch. Names keep their numbers when it is used again. */
struct batch {
	struct apitrace_row *rows;
	size_t row_count, row_capacity;
	struct batch_mark *marks;
	size_t mark_count, mark_capacity;
	struct names names;

	struct cached_name {
		char text[SHORT_NAME_BYTES];
		uint32_t length, id;
	} name_cache[1 << NAME_CACHE_BITS];
};

void batch_deinit(struct batch *batch);

struct apitrace_tokenizer {
	const char *name;
	bool (*is_supported)(void); /* NULL means always */
	/* Adds the rows from @line on, as long as they are ordinary, and returns where it stopped.
	 */
	const char *(*add_rows)(struct batch *batch, const char *line, const char *end);
};

/* Those that this processor can run, the fastest first and the portable last; then NULL. */
const struct apitrace_tokenizer *apitrace_tokenizer_at(size_t index);

/* Replaces the batch's rows and marks. @text is empty or ends in a newline. */
void batch_tokenize(struct batch *batch, const struct apitrace_tokenizer *tokenizer,
		    const char *text, size_t length);

#if defined(__x86_64__)
extern const struct apitrace_tokenizer avx512_tokenizer, avx2_tokenizer, sse2_tokenizer;
#elif defined(__AARCH64EL__)
extern const struct apitrace_tokenizer neon_tokenizer;
#endif
