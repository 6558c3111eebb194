#include "io/input_lines.h"

#include <string.h>

struct line_reader {
	struct chunk_reader *chunks;
	const struct chunk *chunk;
	size_t used;
	uint64_t number;
};

struct line_reader *line_reader_create(struct input *input)
{
	struct line_reader *reader = xcalloc(1, sizeof(*reader));
	/* The second thread reads and unpacks ahead. */
	reader->chunks = chunk_reader_create(input, &(struct chunk_options){ .threads = 2 });
	return reader;
}

void line_reader_destroy(struct line_reader *reader)
{
	if (!reader)
		return;
	chunk_reader_destroy(reader->chunks);
	free(reader);
}

struct error *line_reader_next(struct line_reader *reader, struct line *line)
{
	*line = (struct line){ .number = reader->number };
	if (!reader->chunk || reader->used == reader->chunk->length) {
		reader->used = 0;
		TRY(chunk_reader_next(reader->chunks, &reader->chunk));
		if (!reader->chunk)
			return NULL;
	}
	/* The chunk is ours alone until the next is asked for. */
	char *text = (char *)reader->chunk->text + reader->used;
	size_t length = (char *)memchr(text, '\n', reader->chunk->length - reader->used) - text;
	reader->used += length + 1;
	if (length && text[length - 1] == '\r')
		length--;
	text[length] = '\0';
	bool unterminated = reader->chunk->unterminated && reader->used == reader->chunk->length;
	*line = (struct line){ text, length, ++reader->number, unterminated };
	return NULL;
}
