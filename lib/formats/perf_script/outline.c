#include "formats/perf_script/outline.h"

#include "base/parallel.h"

#include <endian.h>
#include <string.h>

struct script_text take_trimmed_line(const char **text, const char *end)
{
	struct script_text line = { *text, memchr(*text, '\n', end - *text) };
	*text = line.end + 1;
	while (line.end > line.start &&
	       (line.end[-1] == ' ' || line.end[-1] == '\r' || line.end[-1] == '\t'))
		line.end--;
	return line;
}

/* The next line that starts with no tab, or @end. Reads into the padding of the chunk. */
static const char *skip_frames(const char *text, const char *end)
{
	for (;; text += 16) {
		char __attribute__((vector_size(16))) bytes, next;
		uint64_t found[2];
		memcpy(&bytes, text, 16);
		memcpy(&next, text + 1, 16);
		__auto_type both = (bytes == '\n') & (next != '\t');
		memcpy(found, &both, 16);
		if (found[0] | found[1]) {
			size_t half = !found[0];
			return MIN(text + 8 * half + __builtin_ctzll(le64toh(found[half])) / 8 + 1,
				   end);
		}
		if (end - text <= 16)
			return end;
	}
}

/* Where the leaf is within its function does not count, or few stacks would come twice. */
static struct digest digest_of_stack(struct script_text frames)
{
	const char *callers = frames.start;
	struct frame_line leaf;
	if (!frame_line_parse(take_trimmed_line(&callers, frames.end), &leaf))
		return digest_of(frames);
	struct script_text offset = frame_line_offset(leaf.code);
	struct digest symbol = digest_of((struct script_text){ leaf.code.start, offset.start });
	struct digest rest = digest_of((struct script_text){ offset.end, frames.end });
	return (struct digest){ symbol.low + 3 * rest.low, symbol.high + 3 * rest.high };
}

static void parse_chunk(const struct chunk *chunk, const void *unused)
{
	(void)unused;
	struct outline *outline = chunk->state;
	outline->count = 0;
	for (const char *text = chunk->text, *end = text + chunk->length; text < end;) {
		struct script_text frames = { text, *text == '\t' ? skip_frames(text, end) : text };
		if ((text = frames.end) == end)
			break;
		if (outline->count == outline->capacity) {
			outline->capacity = MAX(2 * outline->capacity, 1024);
			outline->lines = xreallocarray(outline->lines, outline->capacity,
						       sizeof(*outline->lines));
		}
		struct outline_line *line = &outline->lines[outline->count++];
		line->text = take_trimmed_line(&text, end);
		line->next = text;
		if (line->text.start == line->text.end && frames.start < frames.end)
			line->stack = digest_of_stack(frames);
		bool is_remark = line->text.start[0] == '#' && line->text.start[1] == ' ';
		line->is_header = !is_remark && sample_header_parse(line->text, &line->header);
	}
}

static void outline_deinit(void *state)
{
	free(((struct outline *)state)->lines);
}

struct chunk_reader *outline_reader_create(struct input *input)
{
	/* More threads would wait for the one that takes the samples. */
	struct chunk_options options = { parse_chunk, NULL, sizeof(struct outline), outline_deinit,
					 MIN(parallel_cores(), 4) };
	return chunk_reader_create(input, &options);
}
