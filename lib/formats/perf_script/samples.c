/*
 * The text repeats itself, so most of it is only looked up: all the frames of a sample, taken as
 * one text, give its node, and failing that each frame's line gives its function.
 */
#include "formats/perf_script/samples.h"

#include "base/text.h"
#include "formats/perf_script/inlined.h"
#include "formats/perf_script/outline.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>

#define MAX_DEPTH 65536

struct script_reader {
	struct script *script;
	struct known threads, frames, stacks;
	int64_t lost, lost_again; /* LOST_SAMPLES records repeat the counts of LOST records */
	uint64_t line;
	bool had_libraries;

	/* The sample whose frames are being read; there is none if it has no event. */
	struct script_event *event;
	uint32_t thread;
	int64_t weight;
	size_t depth;
	uint32_t functions[MAX_DEPTH];
	uint64_t places[MAX_DEPTH];
};

void script_deinit(struct script *script)
{
	for (size_t i = 0; i < script->event_count; i++) {
		free(script->events[i].text);
		stacks_destroy(script->events[i].stacks);
	}
}

static void script_reader_destroy(struct script_reader *reader)
{
	known_deinit(&reader->threads);
	known_deinit(&reader->frames);
	known_deinit(&reader->stacks);
	free(reader);
}
DEFINE_AUTO(script_reader)

/* Each event has its own ids, and each thread its own nodes. */
static uint64_t context_of(const struct script_reader *reader, uint32_t thread)
{
	return (uint64_t)thread << 32 | (reader->event - reader->script->events);
}

static struct script_event *find_event(struct script *script, const struct sample_header *header)
{
	size_t length = header->event.end - header->event.start;
	bool has_periods = header->period != NO_PERIOD;
	for (size_t i = 0; i < script->event_count; i++) {
		struct script_event *event = &script->events[i];
		if (event->length == length && event->has_periods == has_periods &&
		    !memcmp(event->text, header->event.start, length))
			return event;
	}
	if (script->event_count == SCRIPT_MAX_EVENTS)
		return NULL;
	struct script_event *event = &script->events[script->event_count++];
	*event = (struct script_event){ memcpy(xcalloc(length + 1, 1), header->event.start, length),
					length, event_name_parse(header->event), has_periods,
					.stacks = stacks_create() };
	return event;
}

static void add_frame(struct script_reader *reader, const struct frame_line *frame)
{
	struct meaning *function =
		known_look_up(&reader->frames, digest_of(frame->code), context_of(reader, 0));
	if (!function->id) {
		struct frame_name name = frame_line_name(frame->code);
		function->id = stacks_function(reader->event->stacks, name) + 1;
		reader->event->has_inlined |= name.inlined;
		reader->had_libraries |= name.library_length > 0;
	}
	reader->functions[reader->depth] = function->id - 1;
	reader->places[reader->depth++] = frame->place;
}

/* Returns the node of its leaf. */
static uint32_t end_sample(struct script_reader *reader)
{
	struct script_event *event = TAKE(reader->event);
	if (!event)
		return STACKS_TOP;
	event->has_callers |= reader->depth > 1;
	if (event->has_inlined && reader->depth)
		inlined_place_frames(event->stacks, reader->functions, reader->places,
				     reader->depth);
	return stacks_add_stack(event->stacks, reader->thread, reader->functions, reader->depth, 1,
				reader->weight);
}

static void take_record(struct script_reader *reader, const struct sample_header *header)
{
	const char *kind = text_after(header->event.start, RECORD_MARK "LOST");
	const char *count = kind ? memmem(kind, header->rest.end - kind, "lost ", 5) : NULL;
	if (!count)
		return;
	int64_t *sum = text_after(kind, "_SAMPLES") ? &reader->lost_again : &reader->lost;
	if (isdigit((unsigned char)count[5]))
		*sum += MIN(strtoull(count + 5, NULL, 10), UINT32_MAX);
}

static uint32_t find_thread(struct script_reader *reader, struct script_text name)
{
	struct meaning *thread =
		known_look_up(&reader->threads, digest_of(name), context_of(reader, 0));
	if (!thread->id)
		thread->id =
			stacks_thread(reader->event->stacks, name.start, name.end - name.start) + 1;
	return thread->id - 1;
}

static struct error *take_header(struct script_reader *reader, const struct sample_header *header)
{
	end_sample(reader);
	if (header->is_record) {
		take_record(reader, header);
		return NULL;
	}
	reader->event = find_event(reader->script, header);
	if (!reader->event)
		return error_new("more than %d events, which is the limit", SCRIPT_MAX_EVENTS);
	reader->thread = find_thread(reader, header->thread);
	reader->weight = header->period == NO_PERIOD ? 1 : header->period;
	reader->depth = 0;
	struct frame_line frame;
	if (frame_line_follows(header, &frame)) {
		add_frame(reader, &frame);
		end_sample(reader);
	}
	return NULL;
}

static bool is_indented(struct script_text line)
{
	return *line.start == '\t' || *line.start == ' ';
}

/* What -F +srcline adds below a frame. */
static bool is_source_line(struct script_text line)
{
	return line.start[0] == ' ' && line.start[1] == ' ' && line.start[2] != ' ';
}

static void take_foreign(struct script_reader *reader, struct script_text line)
{
	struct script *script = reader->script;
	/* Frames whose header was not understood must not join the sample before it. */
	if (!is_indented(line))
		end_sample(reader);
	script->understood--;
	if (script->foreign++)
		return;
	script->first_foreign = reader->line;
	snprintf(script->first_foreign_text, SCRIPT_QUOTED_BYTES, "%.*s",
		 (int)(line.end - line.start), line.start);
}

/* Of a last line without a newline. An editor may drop that, but then the line is whole. */
static bool is_cut(const struct script_reader *reader, struct script_text line,
		   const struct sample_header *header)
{
	if (!reader->had_libraries || line.start == line.end || line.end[-1] == ')')
		return false;
	return header ? !header->is_record : *line.start != '#' && !is_source_line(line);
}

/* @header is NULL unless it is one. */
static struct error *take_line(struct script_reader *reader, struct script_text line,
			       const struct sample_header *header, bool unterminated)
{
	reader->line++;
	if (line.start == line.end) {
		end_sample(reader);
		return NULL;
	}
	if (unterminated && is_cut(reader, line, header)) {
		reader->script->cut_off = true;
		reader->event = NULL;
		return NULL;
	}
	reader->script->understood++;
	if (header)
		return take_header(reader, header);
	if (*line.start == '#' || is_source_line(line))
		return NULL;
	struct frame_line frame;
	if (!is_indented(line) || !reader->event || !frame_line_parse(line, &frame))
		take_foreign(reader, line);
	else if (reader->depth < MAX_DEPTH)
		add_frame(reader, &frame);
	else
		return error_new("a stack of more than %d frames, which is the limit", MAX_DEPTH);
	return NULL;
}

static struct error *take_frames(struct script_reader *reader, struct script_text lines,
				 bool unterminated)
{
	while (lines.start < lines.end) {
		struct script_text line = take_trimmed_line(&lines.start, lines.end);
		TRY(take_line(reader, line, NULL, unterminated && lines.start == lines.end));
	}
	return NULL;
}

/* The same for all the frames of a sample, which the empty line @after follows. */
static struct error *take_stack(struct script_reader *reader, struct script_text lines,
				const struct outline_line *after)
{
	struct stacks *stacks = reader->event->stacks;
	struct meaning *stack =
		known_look_up(&reader->stacks, after->stack, context_of(reader, reader->thread));
	if (stack->id) {
		stacks_add(stacks, stack->id - 1, 1, reader->weight);
		reader->event = NULL;
		reader->line += stack->lines;
		reader->script->understood += stack->lines;
		return NULL;
	}
	uint64_t before = reader->line;
	TRY(take_frames(reader, lines, false));
	/* The library of an inlined leaf depends on its address. */
	if (reader->event && reader->depth == reader->line - before &&
	    !stacks->functions[reader->functions[0]].inlined) {
		stack->lines = reader->depth;
		stack->id = end_sample(reader) + 1;
	}
	return NULL;
}

static struct error *take_chunk(struct script_reader *reader, const struct chunk *chunk)
{
	const struct outline *outline = chunk->state;
	const char *text = chunk->text, *end = text + chunk->length;
	for (size_t i = 0; i < outline->count; i++) {
		const struct outline_line *line = &outline->lines[i];
		struct script_text frames = { text, line->text.start };
		bool whole = frames.start < frames.end && reader->event && !reader->depth &&
			     line->text.start == line->text.end;
		TRY(whole ? take_stack(reader, frames, line) : take_frames(reader, frames, false));
		text = line->next;
		TRY(take_line(reader, line->text, line->is_header ? &line->header : NULL,
			      chunk->unterminated && text == end));
	}
	return take_frames(reader, (struct script_text){ text, end }, chunk->unterminated);
}

struct error *script_read(struct input *input, struct script *script)
{
	AUTO(script_reader) *reader = xcalloc(1, sizeof(*reader));
	reader->script = script;
	AUTO(chunk_reader) *chunks = outline_reader_create(input);
	for (const struct chunk *chunk;;) {
		TRY(chunk_reader_next(chunks, &chunk));
		if (!chunk)
			break;
		struct error *err = take_chunk(reader, chunk);
		if (err)
			return chunk_reader_blame(
				chunks,
				error_prefix(err, "%s:%" PRIu64, input_name(input), reader->line));
	}
	end_sample(reader);
	script->lost = MAX(reader->lost, reader->lost_again);
	return NULL;
}
