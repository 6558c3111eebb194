#include "formats/tracer_file/reader.h"

#include "base/arena.h"

#include <inttypes.h>
#include <string.h>

#define FIRST_BUFFER_BYTES (256 << 10)
/* The library keeps names to a quarter of this. */
#define MAX_NAME_BYTES (256 << 20)
#define NAME_ENTRY_BYTES 64

/* The unread part of a chunk. A read beyond it sets `overrun`, and yields 0 or "". */
struct chunk_cursor {
	const uint8_t *at, *end;
	bool overrun;
};

struct tracer_reader {
	struct input *input;
	uint8_t *buffer;
	size_t capacity, used, filled;
	uint64_t offset, chunk_offset; /* in the file: of buffer[used], and of the current chunk */
	bool finished;

	struct chunk_cursor events;
	uint64_t events_time_ns;
	struct tracer_record record;
	bool has_record;

	struct arena arena;
	size_t name_bytes;
	const char **strings;
	size_t string_count;
	const struct tracer_type **types;
	size_t type_count;
	struct tracer_process process;
	struct tracer_totals totals;
};

static inline uint64_t take_number(struct chunk_cursor *cursor)
{
	uint64_t number = 0;
	for (unsigned shift = 0; shift < 64 && cursor->at < cursor->end; shift += 7) {
		uint8_t byte = *cursor->at++;
		number |= (uint64_t)(byte & 127) << shift;
		if (byte < 128)
			return number;
	}
	cursor->overrun = true;
	return 0;
}

static inline uint64_t take_signed(struct chunk_cursor *cursor)
{
	uint64_t number = take_number(cursor);
	return number >> 1 ^ -(number & 1);
}

static const char *take_text(struct chunk_cursor *cursor)
{
	const uint8_t *text = cursor->at, *end = memchr(text, 0, cursor->end - text);
	if (!end) {
		cursor->overrun = true;
		return "";
	}
	cursor->at = end + 1;
	return (const char *)text;
}

static const char *take_name(struct tracer_reader *reader, struct chunk_cursor *cursor)
{
	const char *text = take_text(cursor);
	reader->name_bytes += strlen(text) + NAME_ENTRY_BYTES;
	return arena_strdup(&reader->arena, text);
}

static struct error *damaged(const struct tracer_reader *reader, const char *what)
{
	return error_new("%s: damaged at byte %" PRIu64 ": %s (head -c %" PRIu64
			 " keeps the part before it)",
			 input_name(reader->input), reader->chunk_offset, what,
			 reader->chunk_offset);
}

/* Each of these returns what is wrong with its chunk, or NULL. */
static const char *read_process(struct tracer_reader *reader, struct chunk_cursor *chunk)
{
	struct tracer_process *process = &reader->process;
	process->pid = take_number(chunk);
	process->parent_pid = take_number(chunk);
	process->start_ns = reader->totals.written_ns = take_number(chunk);
	process->realtime_offset_ns = take_number(chunk);
	process->sequence = take_number(chunk);
	process->name = take_name(reader, chunk);
	process->clock = take_name(reader, chunk);
	process->boot_id = take_name(reader, chunk);
	return NULL;
}

static const char *read_string(struct tracer_reader *reader, struct chunk_cursor *chunk)
{
	if (take_number(chunk) != reader->string_count + 1)
		return "a string is out of order";
	const char *text = take_name(reader, chunk);
	*ARRAY_PUSH(reader->strings, reader->string_count) = text;
	return NULL;
}

static const char *read_type(struct tracer_reader *reader, struct chunk_cursor *chunk)
{
	if (take_number(chunk) != reader->type_count)
		return "a type is out of order";
	struct tracer_type *type = arena_alloc(&reader->arena, sizeof(*type));
	type->id = reader->type_count;
	type->name = take_name(reader, chunk);
	type->fields = take_name(reader, chunk);
	*ARRAY_PUSH(reader->types, reader->type_count) = type;
	return NULL;
}

static struct tracer_record *begin_record(struct tracer_reader *reader,
					  enum tracer_record_kind what, struct chunk_cursor *chunk)
{
	reader->record = (struct tracer_record){ .what = what, .tid = take_number(chunk) };
	reader->has_record = what != TRACER_EVENT;
	return &reader->record;
}

static const char *read_thread(struct tracer_reader *reader, struct chunk_cursor *chunk)
{
	struct tracer_record *record = begin_record(reader, TRACER_THREAD, chunk);
	record->text = take_name(reader, chunk);
	return NULL;
}

static const char *read_events(struct tracer_reader *reader, struct chunk_cursor *chunk)
{
	begin_record(reader, TRACER_EVENT, chunk);
	reader->events = *chunk;
	reader->events_time_ns = 0;
	return NULL;
}

static const char *read_loss(struct tracer_reader *reader, struct chunk_cursor *chunk)
{
	struct tracer_record *record = begin_record(reader, TRACER_LOSS, chunk);
	record->lost = take_number(chunk);
	record->time_ns = take_number(chunk);
	record->until_ns = take_number(chunk);
	reader->totals.lost += record->lost;
	return NULL;
}

static const char *read_note(struct tracer_reader *reader, struct chunk_cursor *chunk)
{
	struct tracer_record *record = begin_record(reader, TRACER_NOTE, chunk);
	record->time_ns = take_number(chunk);
	record->key = tracer_reader_string(reader, take_number(chunk));
	uint64_t track = take_number(chunk);
	record->track = track;
	record->text = take_text(chunk);
	return !record->key || track > reader->string_count ? "a note names an unknown string"
							    : NULL;
}

static const char *read_written(struct tracer_reader *reader, struct chunk_cursor *chunk)
{
	reader->totals.written_ns = take_number(chunk);
	return NULL;
}

static const char *read_chunk(struct tracer_reader *reader, uint8_t tag, struct chunk_cursor *chunk)
{
	if ((tag == BPT_CHUNK_PROCESS) != !reader->process.name)
		return "the process must be described first, and once";
	switch (tag) {
	case BPT_CHUNK_PROCESS:
		return read_process(reader, chunk);
	case BPT_CHUNK_STRING:
		return read_string(reader, chunk);
	case BPT_CHUNK_TYPE:
		return read_type(reader, chunk);
	case BPT_CHUNK_THREAD:
		return read_thread(reader, chunk);
	case BPT_CHUNK_EVENTS:
		return read_events(reader, chunk);
	case BPT_CHUNK_LOSS:
		return read_loss(reader, chunk);
	case BPT_CHUNK_NOTE:
		return read_note(reader, chunk);
	case BPT_CHUNK_WRITTEN:
		return read_written(reader, chunk);
	case BPT_CHUNK_ROTATED:
	case BPT_CHUNK_CLOSED:
		reader->totals.ending = tag == BPT_CHUNK_CLOSED ? TRACER_CLOSED : TRACER_ROTATED;
		return NULL;
	default:
		return tag >= 'a' && tag <= 'z' ? NULL : "unknown kind of chunk";
	}
}

static size_t available(const struct tracer_reader *reader)
{
	return reader->filled - reader->used;
}

/* Makes @wanted bytes available, or all that the file still has. */
static struct error *fill(struct tracer_reader *reader, size_t wanted)
{
	if (available(reader) >= wanted)
		return NULL;
	memmove(reader->buffer, reader->buffer + reader->used, available(reader));
	reader->filled = available(reader);
	reader->used = 0;
	if (wanted > reader->capacity) {
		reader->buffer = xreallocarray(reader->buffer, wanted, 1);
		reader->capacity = wanted;
	}
	size_t length;
	TRY(input_read(reader->input, reader->buffer + reader->filled,
		       reader->capacity - reader->filled, &length));
	reader->filled += length;
	return NULL;
}

static void consume(struct tracer_reader *reader, size_t length)
{
	reader->used += length;
	reader->offset += length;
}

/* A loss of power can leave zeros where the last writes should be. */
static struct error *skip_zeros(struct tracer_reader *reader)
{
	while (available(reader) > 0) {
		if (reader->buffer[reader->used] != 0)
			return damaged(reader, "unknown kind of chunk");
		consume(reader, 1);
		TRY(fill(reader, 1));
	}
	return NULL;
}

static struct error *finish(struct tracer_reader *reader)
{
	reader->totals.cut_bytes = reader->offset + available(reader) - reader->chunk_offset;
	reader->finished = true;
	return NULL;
}

static struct error *next_chunk(struct tracer_reader *reader)
{
	reader->chunk_offset = reader->offset;
	TRY(fill(reader, BPT_CHUNK_HEAD_BYTES));
	if (reader->totals.ending != TRACER_CUT && available(reader) > 0)
		return damaged(reader, "more follows the end; were two files joined?");
	if (available(reader) < BPT_CHUNK_HEAD_BYTES)
		return finish(reader);
	const uint8_t *head = reader->buffer + reader->used;
	uint8_t tag = head[0];
	if (tag == 0) {
		TRY(skip_zeros(reader));
		return finish(reader);
	}
	uint32_t length = head[1] | head[2] << 8 | head[3] << 16 | (uint32_t)head[4] << 24;
	if (length > BPT_MAX_CHUNK_BYTES)
		return damaged(reader, "a chunk is longer than 16 MiB");
	TRY(fill(reader, BPT_CHUNK_HEAD_BYTES + length));
	if (available(reader) < BPT_CHUNK_HEAD_BYTES + length)
		return finish(reader);

	const uint8_t *payload = reader->buffer + reader->used + BPT_CHUNK_HEAD_BYTES;
	struct chunk_cursor chunk = { payload, payload + length };
	consume(reader, BPT_CHUNK_HEAD_BYTES + length);
	const char *fault = read_chunk(reader, tag, &chunk);
	if (chunk.overrun)
		fault = "a chunk is too short";
	if (reader->name_bytes > MAX_NAME_BYTES)
		fault = "there are more than 256 MiB of names";
	return fault ? damaged(reader, fault) : NULL;
}

static struct error *next_event(struct tracer_reader *reader)
{
	struct tracer_record *record = &reader->record;
	struct chunk_cursor cursor = reader->events;
	uint8_t shape = *cursor.at++;
	uint64_t type = take_number(&cursor), track = take_number(&cursor);
	record->time_ns = reader->events_time_ns += take_signed(&cursor);
	record->kind = shape & 15;
	record->count = shape >> 4;
	if (record->count > BPT_MAX_VALUES)
		return damaged(reader, "an event has more than 8 values");
	memset(record->values, 0, sizeof(record->values));
	for (uint32_t i = 0; i < record->count; i++)
		record->values[i] = take_signed(&cursor);
	if (cursor.overrun)
		return damaged(reader, "a chunk is too short");
	if (type >= reader->type_count)
		return damaged(reader, "an event has an unknown type");
	record->type = reader->types[type];
	/* The library does not check a program's tracks, and one that it made up spoils no file. */
	record->track = track <= reader->string_count ? track : 0;
	reader->events = cursor;
	reader->has_record = record->kind <= BPT_RECORD;
	reader->totals.events += reader->has_record;
	return NULL;
}

struct error *tracer_reader_next(struct tracer_reader *reader, const struct tracer_record **record)
{
	*record = NULL;
	reader->has_record = false;
	while (!reader->has_record && !reader->finished)
		TRY(reader->events.at != reader->events.end ? next_event(reader)
							    : next_chunk(reader));
	if (reader->has_record)
		*record = &reader->record;
	return NULL;
}

struct first_line {
	unsigned version;
	char producer[BPT_MAX_PRODUCER + 1];
	size_t length;
};

static bool parse_first_line(const char *head, size_t length, struct first_line *line)
{
	char text[64] = "";
	memcpy(text, head, MIN(length, sizeof(text) - 1));
	if (strncmp(text, BPT_FILE_MAGIC, strlen(BPT_FILE_MAGIC)) != 0)
		return false;
	char *at = text + strlen(BPT_FILE_MAGIC);
	line->version = strtoul(at, &at, 10);
	if (*at++ != ' ')
		return false;
	size_t letters = strspn(at, BPT_PRODUCER_LETTERS);
	if (letters == 0 || letters > BPT_MAX_PRODUCER || at[letters] != '\n')
		return false;
	at[letters] = '\0';
	memcpy(line->producer, at, letters + 1);
	line->length = at + letters + 1 - text;
	return true;
}

bool tracer_file_sniff(const char *head, size_t length, const char *producer)
{
	struct first_line line;
	return parse_first_line(head, length, &line) &&
	       (!producer || strcmp(line.producer, producer) == 0);
}

struct error *tracer_reader_open(struct input *input, struct tracer_reader **out)
{
	AUTO(tracer_reader) *reader = xcalloc(1, sizeof(*reader));
	reader->input = input;
	reader->capacity = FIRST_BUFFER_BYTES;
	reader->buffer = xreallocarray(NULL, reader->capacity, 1);
	TRY(fill(reader, reader->capacity));

	struct first_line line;
	if (!parse_first_line((const char *)reader->buffer, reader->filled, &line))
		return error_new("%s: not a file of the tracer library", input_name(input));
	if (line.version != BPT_FILE_VERSION)
		return error_new("%s: trace format %u is not supported; this boardprof reads %d",
				 input_name(input), line.version, BPT_FILE_VERSION);
	reader->process.producer = arena_strdup(&reader->arena, line.producer);
	consume(reader, line.length);
	TRY(next_chunk(reader));
	if (reader->finished)
		return error_new("%s: cut short within its header; was the disk full?",
				 input_name(input));
	*out = TAKE(reader);
	return NULL;
}

void tracer_reader_destroy(struct tracer_reader *reader)
{
	if (!reader)
		return;
	arena_deinit(&reader->arena);
	free(reader->buffer);
	free(reader->strings);
	free(reader->types);
	free(reader);
}

const struct tracer_process *tracer_reader_process(const struct tracer_reader *reader)
{
	return &reader->process;
}

const struct tracer_totals *tracer_reader_totals(const struct tracer_reader *reader)
{
	return &reader->totals;
}

const char *tracer_reader_string(const struct tracer_reader *reader, uint64_t id)
{
	return id - 1 < reader->string_count ? reader->strings[id - 1] : NULL;
}
