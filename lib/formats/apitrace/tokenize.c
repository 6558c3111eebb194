#include "formats/apitrace/tokenize.h"

#include "formats/apitrace/fields.h"

#include <string.h>

#define SHORTEST_ROW "call 0 0 0 0 0 0 0 0 0 0 0 f\n"
#define FRAME_END "frame_end"

static const struct apitrace_tokenizer portable_tokenizer = { .name = "portable" };

static const struct apitrace_tokenizer *const tokenizers[] = {
#if defined(__x86_64__)
	&avx512_tokenizer,
	&avx2_tokenizer,
	&sse2_tokenizer,
#elif defined(__AARCH64EL__)
	&neon_tokenizer,
#endif
	&portable_tokenizer,
};

const struct apitrace_tokenizer *apitrace_tokenizer_at(size_t index)
{
	for (size_t i = 0; i < ARRAY_SIZE(tokenizers); i++)
		if ((!tokenizers[i]->is_supported || tokenizers[i]->is_supported()) && index-- == 0)
			return tokenizers[i];
	return NULL;
}

void batch_deinit(struct batch *batch)
{
	free(batch->rows);
	free(batch->marks);
	names_deinit(&batch->names);
}

static bool add_row(struct batch *batch, const char *line, const char *end)
{
	struct apitrace_row *row = &batch->rows[batch->row_count];
	struct parsed_fields parsed;
	if (memcmp(line, "call ", 5) != 0 ||
	    !fields_parse(&standard_field_order, line + 5, end, row, &parsed))
		return false;
	row->name = names_intern(&batch->names, parsed.word, parsed.word_length);
	batch->row_count++;
	return true;
}

static void add_mark(struct batch *batch, size_t begin, size_t end, bool is_frame_end)
{
	if (batch->mark_count == batch->mark_capacity) {
		batch->mark_capacity = MAX(2 * batch->mark_capacity, 1024);
		batch->marks =
			xreallocarray(batch->marks, batch->mark_capacity, sizeof(*batch->marks));
	}
	batch->marks[batch->mark_count++] =
		(struct batch_mark){ batch->row_count, begin, end, is_frame_end };
}

/* Returns the next line. */
static const char *add_line(struct batch *batch, const char *text, const char *line,
			    const char *end)
{
	size_t word = strlen(FRAME_END);
	bool may_end_frame = memcmp(line, FRAME_END, word) == 0;
	const char *newline =
		may_end_frame && line[word] == '\n' ? line + word : memchr(line, '\n', end - line);
	const char *stop = newline - (newline > line && newline[-1] == '\r');
	if (!add_row(batch, line, stop))
		add_mark(batch, line - text, newline + 1 - text,
			 may_end_frame && stop == line + word);
	return newline + 1;
}

void batch_tokenize(struct batch *batch, const struct apitrace_tokenizer *tokenizer,
		    const char *text, size_t length)
{
	/* One more, since a row is written before it is known to be one. */
	size_t most_rows = length / strlen(SHORTEST_ROW) + 1;
	if (most_rows > batch->row_capacity) {
		batch->row_capacity = most_rows + most_rows / 8;
		free(batch->rows);
		batch->rows = xreallocarray(NULL, batch->row_capacity, sizeof(*batch->rows));
	}
	batch->row_count = batch->mark_count = 0;

	for (const char *line = text, *end = text + length; line < end;) {
		if (tokenizer->add_rows)
			line = tokenizer->add_rows(batch, line, end);
		if (line < end)
			line = add_line(batch, text, line, end);
	}
}
