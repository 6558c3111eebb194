#include "io/input_chunks.h"

#include "base/parallel.h"
#include "base/strbuf.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

/* A chunk and what is parsed from it fit a core's second-level cache. */
#define DEFAULT_CHUNK_BYTES (256 << 10)
#define MAX_THREADS 16
#define SLOTS_PER_THREAD 3

/* How far past its end a chunk of a plain file is first read, to finish its last line. */
#define READ_AHEAD_BYTES 256

/* So that an error is not long in coming, however much the input unpacks to. */
#define MAX_BLAME_BYTES (256 << 20)

struct chunk_slot {
	struct chunk chunk;
	char *buffer; /* starts with the padding */
	size_t capacity;
	struct error *error;
	bool last, ready;
};

struct chunk_reader {
	struct input *input;
	struct chunk_options options;
	bool plain;
	uint64_t size; /* if plain */

	/* A stream is read by one thread at a time. */
	struct strbuf carry; /* the start of a line */
	uint64_t carry_offset;

	pthread_mutex_t lock;
	pthread_cond_t has_work, has_chunk;
	struct chunk_slot *slots; /* chunk N uses slot N % slot_count */
	size_t slot_count;
	uint64_t claimed, released; /* counts of chunks */
	bool reading, exhausted;
	atomic_bool skipping; /* nobody will look at the chunks */

	/* The caller's alone. */
	bool holding, finished;
	pthread_t workers[MAX_THREADS];
	unsigned worker_count;
};

/* Returns where the text goes. What was there is kept. */
static char *slot_reserve(struct chunk_slot *slot, size_t length)
{
	size_t capacity = length + 1 + 2 * CHUNK_PADDING;
	if (capacity > slot->capacity) {
		capacity += capacity / 8;
		slot->buffer = xreallocarray(slot->buffer, capacity, 1);
		memset(slot->buffer + slot->capacity, 0, capacity - slot->capacity);
		slot->capacity = capacity;
	}
	return slot->buffer + CHUNK_PADDING;
}

static void slot_set_text(struct chunk_slot *slot, char *text, size_t length)
{
	slot->chunk.unterminated = length && text[length - 1] != '\n';
	if (slot->chunk.unterminated)
		text[length++] = '\n';
	slot->chunk.text = text;
	slot->chunk.length = length;
}

static struct error *line_too_long(const struct chunk_reader *reader, uint64_t offset)
{
	return error_new("%s: the line at byte %" PRIu64 " is longer than the limit of %d MiB",
			 input_name(reader->input), offset, INPUT_MAX_LINE_BYTES >> 20);
}

/* Chunk N of a plain file has the lines that start in its Nth stretch of chunk_bytes. */
static struct error *read_stretch(struct chunk_reader *reader, struct chunk_slot *slot,
				  uint64_t number)
{
	/* The byte before the stretch tells whether a line starts with it. */
	uint64_t from = number ? number * reader->options.chunk_bytes - 1 : 0;
	size_t stretch = MIN((number + 1) * reader->options.chunk_bytes, reader->size) - from;
	size_t length = MIN(stretch + READ_AHEAD_BYTES, reader->size - from);
	char *text = slot_reserve(slot, length);
	TRY(input_read_at(reader->input, from, text, length));
	if (!stretch)
		return NULL;

	const char *before_first = number ? memchr(text, '\n', stretch - 1) : text - 1;
	if (!before_first)
		return NULL;
	const char *before_last = memrchr(text, '\n', stretch - 1);
	size_t first = before_first + 1 - text, last = before_last ? before_last + 1 - text : 0;

	const char *newline;
	while (!(newline = memchr(text + last, '\n', length - last)) &&
	       length - last <= INPUT_MAX_LINE_BYTES && from + length < reader->size) {
		size_t more = MIN(length, reader->size - from - length);
		text = slot_reserve(slot, length + more);
		TRY(input_read_at(reader->input, from + length, text + length, more));
		length += more;
	}
	size_t end = newline ? (size_t)(newline - text) : length;
	if (end - last > INPUT_MAX_LINE_BYTES)
		return line_too_long(reader, from + last);
	slot_set_text(slot, text + first, end + (newline != NULL) - first);
	return NULL;
}

static struct error *read_stream(struct chunk_reader *reader, struct chunk_slot *slot)
{
	size_t carried = reader->carry.length, wanted = reader->options.chunk_bytes, length;
	char *text = slot_reserve(slot, carried + wanted);
	memcpy(text, strbuf_text(&reader->carry), carried);
	TRY(input_read(reader->input, text + carried, wanted, &length));
	slot->last = length < wanted;
	length += carried;

	const char *newline = memchr(text, '\n', length);
	if ((newline ? (size_t)(newline - text) : length) > INPUT_MAX_LINE_BYTES)
		return line_too_long(reader, reader->carry_offset);
	size_t whole = length;
	while (!slot->last && whole && text[whole - 1] != '\n')
		whole--;
	strbuf_truncate(&reader->carry, 0);
	strbuf_add(&reader->carry, text + whole, length - whole);
	reader->carry_offset += whole;
	slot_set_text(slot, text, whole);
	return NULL;
}

static bool can_claim(const struct chunk_reader *reader)
{
	return !reader->exhausted && !reader->reading &&
	       reader->claimed < reader->released + reader->slot_count;
}

/* Reads and parses the next chunk. Holds the lock on entry and on return, but not at work. */
static void produce(struct chunk_reader *reader)
{
	uint64_t number = reader->claimed++;
	struct chunk_slot *slot = &reader->slots[number % reader->slot_count];
	slot->chunk.length = 0;
	if (reader->plain)
		reader->exhausted = slot->last =
			reader->claimed * reader->options.chunk_bytes >= reader->size;
	else
		reader->reading = true;
	pthread_mutex_unlock(&reader->lock);

	if (reader->plain) {
		slot->error = read_stretch(reader, slot, number);
	} else {
		slot->error = read_stream(reader, slot);
		pthread_mutex_lock(&reader->lock);
		reader->reading = false;
		reader->exhausted |= slot->last || slot->error;
		pthread_cond_signal(&reader->has_work);
		pthread_cond_signal(&reader->has_chunk);
		pthread_mutex_unlock(&reader->lock);
	}
	if (slot->chunk.length && reader->options.parse && !reader->skipping)
		reader->options.parse(&slot->chunk, reader->options.context);

	pthread_mutex_lock(&reader->lock);
	slot->ready = true;
	pthread_cond_signal(&reader->has_chunk);
}

static void *work(void *argument)
{
	struct chunk_reader *reader = argument;
	pthread_mutex_lock(&reader->lock);
	while (!reader->exhausted) {
		if (can_claim(reader))
			produce(reader);
		else
			pthread_cond_wait(&reader->has_work, &reader->lock);
	}
	pthread_mutex_unlock(&reader->lock);
	return NULL;
}

/* A thread that cannot start leaves its share to the caller. */
static void start_workers(struct chunk_reader *reader)
{
	while (reader->worker_count + 1 < reader->options.threads &&
	       pthread_create(&reader->workers[reader->worker_count], NULL, work, reader) == 0)
		reader->worker_count++;
}

struct chunk_reader *chunk_reader_create(struct input *input, const struct chunk_options *options)
{
	struct chunk_reader *reader = xcalloc(1, sizeof(*reader));
	reader->input = input;
	reader->plain = input_is_plain(input, &reader->size);
	reader->options = *options;
	unsigned threads = options->threads ? options->threads : parallel_cores();
	reader->options.threads = MIN(threads, MAX_THREADS);
	size_t chunk_bytes = options->chunk_bytes ? options->chunk_bytes : DEFAULT_CHUNK_BYTES;
	reader->options.chunk_bytes = MIN(chunk_bytes, INPUT_MAX_LINE_BYTES);

	pthread_mutex_init(&reader->lock, NULL);
	pthread_cond_init(&reader->has_work, NULL);
	pthread_cond_init(&reader->has_chunk, NULL);
	reader->slot_count = threads > 1 ? SLOTS_PER_THREAD * reader->options.threads : 1;
	reader->slots = xcalloc(reader->slot_count, sizeof(*reader->slots));
	for (size_t i = 0; i < reader->slot_count; i++)
		reader->slots[i].chunk.state = xcalloc(1, MAX(options->state_size, 1));
	return reader;
}

void chunk_reader_destroy(struct chunk_reader *reader)
{
	if (!reader)
		return;
	input_cancel(reader->input);
	pthread_mutex_lock(&reader->lock);
	reader->exhausted = true;
	pthread_cond_broadcast(&reader->has_work);
	pthread_mutex_unlock(&reader->lock);
	while (reader->worker_count)
		pthread_join(reader->workers[--reader->worker_count], NULL);

	for (size_t i = 0; i < reader->slot_count; i++) {
		struct chunk_slot *slot = &reader->slots[i];
		if (reader->options.state_deinit)
			reader->options.state_deinit(slot->chunk.state);
		free(slot->chunk.state);
		free(slot->buffer);
		error_destroy(slot->error);
	}
	pthread_cond_destroy(&reader->has_chunk);
	pthread_cond_destroy(&reader->has_work);
	pthread_mutex_destroy(&reader->lock);
	strbuf_deinit(&reader->carry);
	free(reader->slots);
	free(reader);
}

/* Gives the chunk before back, and helps with the work rather than wait for the next. */
static struct chunk_slot *take_slot(struct chunk_reader *reader)
{
	pthread_mutex_lock(&reader->lock);
	if (reader->holding) {
		reader->slots[reader->released++ % reader->slot_count].ready = false;
		pthread_cond_signal(&reader->has_work);
	}
	struct chunk_slot *slot = &reader->slots[reader->released % reader->slot_count];
	while (!slot->ready) {
		if (can_claim(reader))
			produce(reader);
		else
			pthread_cond_wait(&reader->has_chunk, &reader->lock);
	}
	pthread_mutex_unlock(&reader->lock);
	return slot;
}

struct error *chunk_reader_next(struct chunk_reader *reader, const struct chunk **chunk)
{
	*chunk = NULL;
	while (!*chunk && !reader->finished) {
		struct chunk_slot *slot = take_slot(reader);
		reader->finished = slot->last || slot->error;
		if (slot->error)
			return TAKE(slot->error);
		if (!reader->holding && !reader->finished)
			start_workers(reader);
		reader->holding = true;
		if (slot->chunk.length)
			*chunk = &slot->chunk;
	}
	return NULL;
}

struct error *chunk_reader_blame(struct chunk_reader *reader, struct error *err)
{
	if (!err || !input_is_compressed(reader->input))
		return err;
	reader->skipping = true;
	struct error *damage = NULL;
	const struct chunk *chunk;
	for (size_t bytes = 0; !reader->finished && bytes < MAX_BLAME_BYTES;) {
		damage = chunk_reader_next(reader, &chunk);
		bytes += chunk ? chunk->length : 0;
	}
	return error_first(damage, err);
}
