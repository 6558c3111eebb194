#include "formats/ftrace/text.h"

#include "base/text.h"
#include "formats/ftrace/text_line.h"
#include "io/input_chunks.h"
#include "model/understood.h"

#include <inttypes.h>

#define QUOTED_BYTES 160
#define PAGE_BLOCK_BYTES (256 << 10)

static bool is_page(const char *head)
{
	head += strspn(head, " \t\r\n");
	return !strncasecmp(head, "<!doctype html", 14) || !strncasecmp(head, "<html", 5);
}

/* Where the line at @text ends, without a CR, or the "\n\" of a string in JavaScript. */
static const char *trim_line(const char *text, const char *newline)
{
	const char *end = newline - (newline > text && newline[-1] == '\r');
	return end - text >= 3 && !memcmp(end - 3, "\\n\\", 3) ? end - 3 : end;
}

bool ftrace_text_sniff(const char *head, size_t length)
{
	/* A page may open with megabytes of its viewer. */
	if (is_page(head) &&
	    (strstr(head, "class=\"trace-data\"") || strstr(head, "Android System Trace") ||
	     strstr(head, "linuxPerfData")))
		return true;
	if (text_after(head, "# tracer: ") || text_after(head, "cpus="))
		return true;
	for (const char *text = head, *end = head + length; text < end;) {
		const char *newline = text + strcspn(text, "\n");
		struct text_line line;
		text_line_parse(text, trim_line(text, newline), &line);
		if (line.kind >= LINE_OTHER_EVENT)
			return true;
		if (!*newline)
			break;
		text = newline + 1;
	}
	return false;
}

/* Of a run of lines, those that say something. */
struct parsed {
	struct numbered_line {
		struct text_line line;
		size_t index;
	} * lines;
	size_t count, capacity;
	size_t line_count;
	size_t foreign_count, first_foreign;
	const char *first_foreign_text;
};

static void parsed_deinit(void *state)
{
	free(((struct parsed *)state)->lines);
}

static void parse_chunk(const struct chunk *chunk, const void *unused)
{
	(void)unused;
	struct parsed *parsed = chunk->state;
	parsed->count = parsed->line_count = parsed->foreign_count = 0;
	for (const char *text = chunk->text, *end = text + chunk->length; text < end;) {
		if (parsed->count == parsed->capacity) {
			parsed->capacity = MAX(2 * parsed->capacity, 1024);
			parsed->lines = xreallocarray(parsed->lines, parsed->capacity,
						      sizeof(*parsed->lines));
		}
		const char *newline = memchr(text, '\n', end - text);
		struct numbered_line *next = &parsed->lines[parsed->count];
		text_line_parse(text, trim_line(text, newline), &next->line);
		next->index = parsed->line_count++;
		if (next->line.kind > LINE_FOREIGN) {
			parsed->count++;
		} else if (next->line.kind == LINE_FOREIGN && !parsed->foreign_count++) {
			parsed->first_foreign = next->index;
			parsed->first_foreign_text = text;
		}
		text = newline + 1;
	}
}

struct text_reader {
	struct recorder *recorder;
	uint64_t line_count;
	uint64_t foreign_count, first_foreign;
	char first_foreign_text[QUOTED_BYTES];
	/* For lines that name no task: whom each CPU last switched to, less EVENT_UNKNOWN_TID. */
	uint32_t running[SCHED_MAX_CPUS + 1];
};

static struct error *take_line(struct text_reader *reader, struct text_line *line, uint64_t number)
{
	struct recorder *recorder = reader->recorder;
	struct gpu_values values;
	if (line->kind >= LINE_OTHER_EVENT && line->head.tid == EVENT_UNKNOWN_TID)
		line->head.tid = (int32_t)(reader->running[line->head.cpu] + EVENT_UNKNOWN_TID);
	switch (line->kind) {
	case LINE_SCHED_EVENT:
		if (line->body.kind == EVENT_SWITCH)
			reader->running[line->head.cpu] =
				(uint32_t)line->body.next.tid - EVENT_UNKNOWN_TID;
		recorder->trace->has_flags |= line->has_flags;
		return recorder_add(recorder, &line->head, &line->body);
	case LINE_GPU_EVENT:
		if (text_line_gpu_values(line, &values))
			return recorder_add_gpu(recorder, &line->head, line->gpu.kind, &values);
		recorder->odd_gpu_events++;
		return recorder_add(recorder, &line->head, NULL);
	case LINE_MARKER:
		TRY(markers_add(&recorder->markers, line->head.ns, line->head.tid,
				line->marker.text, line->marker.end - line->marker.text));
		return recorder_add(recorder, &line->head, NULL);
	case LINE_OTHER_EVENT:
		return recorder_add(recorder, &line->head, NULL);
	case LINE_LOSS:
		reader->running[line->head.cpu] = 0;
		recorder_lose(recorder, line->head.cpu, line->lost);
		return NULL;
	case LINE_OVERWRITTEN:
		recorder->overwritten = true;
		return NULL;
	default:
		return error_new("%s:%" PRIu64 ": expected %s, found \"%.*s\"", recorder->name,
				 number, line->broken.expected,
				 (int)MIN(line->broken.end - line->broken.found, QUOTED_BYTES),
				 line->broken.found);
	}
}

/* Drops a last line that has no newline, unless it is a whole event. */
static void check_last_line(struct text_reader *reader, const struct chunk *chunk)
{
	struct parsed *parsed = chunk->state;
	const struct numbered_line *last = parsed->count ? &parsed->lines[parsed->count - 1] : NULL;
	if (last && last->index + 1 == parsed->line_count) {
		if (last->line.kind != LINE_BROKEN)
			return;
		parsed->count--;
	} else {
		const char *newline = memrchr(chunk->text, '\n', chunk->length - 1);
		if ((newline ? newline[1] : *chunk->text) == '#')
			return;
		if (parsed->foreign_count == 1 && parsed->first_foreign + 1 == parsed->line_count)
			parsed->foreign_count = 0;
	}
	reader->recorder->trace->complete = false;
	recorder_warn(reader->recorder, "is cut short in line %" PRIu64 ", which is left out",
		      reader->line_count + parsed->line_count);
}

static struct error *take_chunk(struct text_reader *reader, const struct chunk *chunk)
{
	const struct parsed *parsed = chunk->state;
	if (chunk->unterminated)
		check_last_line(reader, chunk);
	for (size_t i = 0; i < parsed->count; i++)
		TRY(take_line(reader, &parsed->lines[i].line,
			      reader->line_count + parsed->lines[i].index + 1));
	if (!reader->foreign_count && parsed->foreign_count) {
		const char *text = parsed->first_foreign_text;
		text += strspn(text, " ");
		reader->first_foreign = reader->line_count + parsed->first_foreign + 1;
		memcpy(reader->first_foreign_text, text,
		       MIN(strcspn(text, "\r\n"), QUOTED_BYTES - 1));
	}
	reader->foreign_count += parsed->foreign_count;
	reader->line_count += parsed->line_count;
	return NULL;
}

static struct error *read_lines(struct text_reader *reader, struct input *input)
{
	const struct chunk_options options = { .parse = parse_chunk,
					       .state_size = sizeof(struct parsed),
					       .state_deinit = parsed_deinit };
	AUTO(chunk_reader) *chunks = chunk_reader_create(input, &options);
	for (;;) {
		const struct chunk *chunk;
		TRY(chunk_reader_next(chunks, &chunk));
		if (!chunk)
			break;
		struct error *err = take_chunk(reader, chunk);
		if (err)
			return chunk_reader_blame(chunks, err);
	}
	TRY(require_mostly_understood(input_name(input), reader->recorder->trace->event_count,
				      reader->foreign_count, "lines",
				      "the first is line %" PRIu64 ": \"%s\"",
				      reader->first_foreign, reader->first_foreign_text));
	if (reader->foreign_count)
		recorder_warn(reader->recorder,
			      "skipped %" PRIu64 " line%s with no event, from line %" PRIu64,
			      reader->foreign_count, reader->foreign_count == 1 ? "" : "s",
			      reader->first_foreign);
	return NULL;
}

/* The scripts of a page have lines of any length, which are dropped a block at a time. */
static struct error *read_page(struct text_reader *reader, struct input *input)
{
	AUTO_FREE char *block = xcalloc(1, PAGE_BLOCK_BYTES);
	CLEANUP(parsed_deinit) struct parsed parsed = { 0 };
	bool closed = false;
	for (size_t kept = 0;;) {
		size_t got;
		TRY(input_read(input, block + kept, PAGE_BLOCK_BYTES - kept, &got));
		size_t length = kept + got, recorded = reader->recorder->trace->event_count;
		const char *newline = memrchr(block, '\n', length);
		struct chunk chunk = { block, newline ? newline + 1 - block : 0, .state = &parsed };
		parse_chunk(&chunk, NULL);
		TRY(take_chunk(reader, &chunk));
		if (reader->recorder->trace->event_count > recorded)
			closed = false;
		closed |=
			memmem(block, length, "</html>", 7) || memmem(block, length, "</body>", 7);
		if (length < PAGE_BLOCK_BYTES)
			break;
		kept = newline ? length - chunk.length : 0;
		memmove(block, block + chunk.length, kept);
	}
	reader->recorder->trace->complete = closed;
	if (!closed)
		recorder_warn(reader->recorder, "is cut short: the page has no end");
	return NULL;
}

struct error *ftrace_text_read(struct input *input, struct recorder *recorder)
{
	size_t length;
	bool page = is_page(input_head(input, &length));
	recorder->trace->layout = page ? "systrace page" : "text";
	struct text_reader reader = { recorder };
	return page ? read_page(&reader, input) : read_lines(&reader, input);
}
