#include "onboard/tracer/journal.h"

#include "onboard/tracer/clock.h"

#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define MAX_NUMBER_BYTES 10
#define MAX_NUMBERS 8

/* A chunk of @tag: some numbers, then some texts. */
#define NUMBERS(...) (const uint64_t[]){ __VA_ARGS__ }, BPT_COUNT_OF(((uint64_t[]){ __VA_ARGS__ }))
#define TEXTS(...) ((const char *const[]){ __VA_ARGS__, NULL })

#define FOR_EACH_OUTPUT(journal)                                                                   \
	for (struct bpt_output *output = (journal)->outputs;                                       \
	     output < (journal)->outputs + BPT_OUTPUTS; output++)                                  \
		if (output->is_open)

static inline uint8_t *encode(uint8_t *out, uint64_t number)
{
	for (; number >= 128; number >>= 7)
		*out++ = number | 128;
	*out++ = number;
	return out;
}

static inline uint8_t *encode_signed(uint8_t *out, uint64_t number)
{
	return encode(out, number << 1 ^ -(number >> 63));
}

static void encode_head(uint8_t *chunk, enum bpt_chunk tag, uint32_t payload_bytes)
{
	chunk[0] = tag;
	for (int i = 0; i < 4; i++)
		chunk[1 + i] = payload_bytes >> 8 * i;
}

static void put_chunk(struct bpt_output *output, enum bpt_chunk tag, const uint64_t *numbers,
		      size_t count, const char *const *texts)
{
	uint8_t chunk[BPT_CHUNK_HEAD_BYTES + MAX_NUMBERS * MAX_NUMBER_BYTES];
	uint8_t *out = chunk + BPT_CHUNK_HEAD_BYTES;
	for (size_t i = 0; i < count; i++)
		out = encode(out, numbers[i]);
	size_t payload_bytes = out - chunk - BPT_CHUNK_HEAD_BYTES;
	for (size_t i = 0; texts && texts[i]; i++)
		payload_bytes += strlen(texts[i]) + 1;
	encode_head(chunk, tag, payload_bytes);
	bpt_sink_append(&output->sink, chunk, out - chunk);
	for (size_t i = 0; texts && texts[i]; i++)
		bpt_sink_append(&output->sink, texts[i], strlen(texts[i]) + 1);
}

static void flush(struct bpt_journal *journal)
{
	FOR_EACH_OUTPUT(journal)
	bpt_sink_flush(&output->sink);
	int error = journal->outputs[BPT_OWN_FILE].sink.error;
	if (error) {
		journal->tracer->error = error;
		journal->tracer->lost += journal->unsafe_events;
	}
	journal->unsafe_events = 0;
}

static void put_header(struct bpt_journal *journal, struct bpt_output *output, int64_t start_ns,
		       uint64_t sequence)
{
	static _Atomic uint64_t files;
	output->file_serial = ++files;
	journal->note_serial = output->strings = output->types = 0;

	char line[64], name[32], boot_id[40];
	int length = snprintf(line, sizeof(line), BPT_FILE_MAGIC "%d %s\n", BPT_FILE_VERSION,
			      journal->tracer->settings.producer);
	bpt_sink_append(&output->sink, line, length);
	bpt_read_line("/proc/self/comm", name, sizeof(name));
	bpt_read_line("/proc/sys/kernel/random/boot_id", boot_id, sizeof(boot_id));
	struct timespec date;
	clock_gettime(CLOCK_REALTIME, &date);
	int64_t offset_ns = date.tv_sec * BPT_NS_PER_S + date.tv_nsec - bpt_clock_system_ns();
	put_chunk(output, BPT_CHUNK_PROCESS,
		  NUMBERS(getpid(), getppid(), start_ns, offset_ns, sequence),
		  TEXTS(name, bpt_clock_name(), boot_id));
}

void bpt_journal_begin(struct bpt_journal *journal, enum bpt_output_kind kind)
{
	journal->outputs[kind].is_open = true;
	put_header(journal, &journal->outputs[kind],
		   kind == BPT_OWN_FILE ? journal->start_ns : bpt_clock_system_ns(), 0);
	flush(journal);
}

/* Rotation waits for something to write, so that idle time pushes nothing out. */
static void begin_write(struct bpt_journal *journal)
{
	const struct bpt_settings *settings = &journal->tracer->settings;
	if (journal->writing)
		return;
	journal->writing = true;
	struct bpt_output *own = &journal->outputs[BPT_OWN_FILE];
	bool full = (settings->file_writes && journal->writes >= settings->file_writes) ||
		    (settings->file_bytes && own->sink.file_bytes >= settings->file_bytes);
	if (!full || !journal->writes || settings->file_count < 2 || !own->sink.first.regular)
		return;
	put_chunk(own, BPT_CHUNK_ROTATED, NULL, 0, NULL);
	bpt_sink_rotate(&own->sink, ++journal->sequence % settings->file_count);
	put_header(journal, own, journal->start_ns, journal->sequence);
	journal->writes = 0;
}

static bool next_text(const struct bpt_texts *texts, uint32_t index, struct bpt_text *item)
{
	bpt_lock();
	bool present = index < texts->count;
	if (present)
		*item = texts->items[index];
	bpt_unlock();
	return present;
}

static void put_names(const struct bpt_journal *journal, struct bpt_output *output)
{
	const struct bpt_dictionary *dictionary = &journal->tracer->dictionary;
	struct bpt_text item;
	for (; next_text(&dictionary->strings, output->strings, &item); output->strings++)
		put_chunk(output, BPT_CHUNK_STRING, NUMBERS(output->strings + 1), TEXTS(item.text));
	for (; next_text(&dictionary->types, output->types, &item); output->types++) {
		const struct bpt_type_entry *type = item.object;
		put_chunk(output, BPT_CHUNK_TYPE, NUMBERS(output->types),
			  TEXTS(item.text, type->fields));
	}
}

/* Gives up bpt_lock() meanwhile. */
static void put_note(struct bpt_journal *journal, struct bpt_note *note)
{
	FOR_EACH_OUTPUT(journal)
	{
		uint64_t *serial = &note->file_serials[output - journal->outputs];
		if (*serial == output->file_serial)
			continue;
		*serial = output->file_serial;
		bpt_unlock();
		put_names(journal, output);
		put_chunk(output, BPT_CHUNK_NOTE,
			  NUMBERS(note->tid, note->time_ns, note->key, note->track),
			  TEXTS(note->text));
		bpt_lock();
	}
}

static void put_notes(struct bpt_journal *journal)
{
	struct bpt_dictionary *dictionary = &journal->tracer->dictionary;
	bpt_lock();
	bool changed = dictionary->note_serial != journal->note_serial;
	bpt_unlock();
	if (!changed)
		return;
	begin_write(journal);
	bpt_lock();
	journal->note_serial = dictionary->note_serial;
	/* Bounded, since the program may add notes as fast as they are written. */
	size_t count = 0;
	for (const struct bpt_note *note = dictionary->notes; note; note = note->next)
		count++;
	for (struct bpt_note **link = &dictionary->notes; *link && count > 0; count--) {
		struct bpt_note *note = *link;
		put_note(journal, note);
		if (note->replaced)
			bpt_note_remove(dictionary, link);
		else
			link = &note->next;
	}
	bpt_unlock();
}

static void put_thread(const struct bpt_journal *journal, struct bpt_output *output,
		       struct bpt_thread *thread)
{
	char name[BPT_THREAD_NAME_BYTES], path[64], kernel_name[17];
	bpt_lock();
	uint64_t *serial = &thread->name_serials[output - journal->outputs];
	bool known = *serial == output->file_serial, named = thread->named;
	*serial = output->file_serial;
	memcpy(name, thread->name, sizeof(name));
	bpt_unlock();
	if (known)
		return;
	/* A thread is often named by its creator, just after its first event. */
	if (!named && !thread->ended) {
		snprintf(path, sizeof(path), "/proc/self/task/%d/comm", thread->tid);
		bpt_read_line(path, kernel_name, sizeof(kernel_name));
		if (kernel_name[0])
			memcpy(name, kernel_name, sizeof(kernel_name));
	}
	put_chunk(output, BPT_CHUNK_THREAD, NUMBERS(thread->tid), TEXTS(name));
}

/* Notes a loss, if fewer than @offered of the thread's events have been passed. */
static void put_loss(struct bpt_journal *journal, struct bpt_thread *thread, uint64_t offered,
		     int64_t until_ns)
{
	struct bpt_ring *ring = &thread->ring;
	if (offered <= ring->passed)
		return;
	uint64_t count = offered - ring->passed;
	int64_t from_ns = thread->written_ns ? thread->written_ns : journal->start_ns;
	FOR_EACH_OUTPUT(journal)
	put_chunk(output, BPT_CHUNK_LOSS,
		  NUMBERS(thread->tid, count, from_ns, until_ns > from_ns ? until_ns : from_ns),
		  NULL);
	ring->passed = offered;
	ring->missed += count;
}

/* Events in this range of times are left for later. A time in the future holds nothing up. */
struct margin {
	int64_t from_ns;
	uint64_t length_ns;
};

static inline bool is_held(const uint64_t *event, struct margin margin)
{
	return event[1] - margin.from_ns < margin.length_ns;
}

static void put_events(struct bpt_journal *journal, struct bpt_thread *thread,
		       struct bpt_block *block, struct margin margin)
{
	uint8_t chunk[BPT_CHUNK_HEAD_BYTES + (1 + BPT_BLOCK_WORDS) * MAX_NUMBER_BYTES];
	uint8_t *out = encode(chunk + BPT_CHUNK_HEAD_BYTES, thread->tid);
	uint64_t time_ns = 0, count = 0;
	const uint64_t *event = block->words + block->next, *end = block->words + block->end;
	for (; event < end && event[0] && !is_held(event, margin); count++) {
		uint64_t label = event[0];
		unsigned words = BPT_LABEL_WORDS(label);
		*out++ = label - (BPT_EVENT_WORDS << 4); /* the count of values, and the kind */
		out = encode(out, BPT_LABEL_TYPE(label));
		out = encode(out, BPT_LABEL_TRACK(label));
		out = encode_signed(out, event[1] - time_ns);
		time_ns = event[1];
		for (unsigned i = BPT_EVENT_WORDS; i < words; i++)
			out = encode_signed(out, event[i]);
		event += words;
	}
	block->next = event - block->words;
	if (count == 0)
		return;
	encode_head(chunk, BPT_CHUNK_EVENTS, out - chunk - BPT_CHUNK_HEAD_BYTES);
	FOR_EACH_OUTPUT(journal)
	{
		if (output->sink.used + (out - chunk) > BPT_SINK_BYTES)
			flush(journal);
		bpt_sink_append(&output->sink, chunk, out - chunk);
	}
	journal->unsafe_events += count;
	thread->ring.passed += count;
	thread->written_ns = time_ns;
}

static void drain(struct bpt_journal *journal, struct bpt_thread *thread, struct margin margin)
{
	struct bpt_ring *ring = &thread->ring;
	/* In this order: an event that is offered by now is before the head, or was dropped. */
	uint64_t offered = ring->offered;
	uint64_t head = ring->head;
	if (ring->tail == head && offered <= ring->passed)
		return;
	if (!journal->writing) {
		begin_write(journal);
		put_notes(journal); /* if that began a new file */
	}
	FOR_EACH_OUTPUT(journal)
	{
		put_names(journal, output);
		put_thread(journal, output, thread);
	}

	struct bpt_block block;
	while (bpt_ring_copy(ring, ring->tail, head, &block)) {
		if (block.next == 0) {
			block.next = 1;
			const uint64_t *first = bpt_block_peek(&block);
			put_loss(journal, thread, block.words[0],
				 first ? (int64_t)first[1] : bpt_now());
		}
		bool crowded = head - block.position > ring->mask / 2;
		put_events(journal, thread, &block, crowded ? (struct margin){ 0 } : margin);
		bool held = bpt_block_peek(&block);
		ring->tail = block.position + (held ? block.next : block.end);
		if (held)
			return;
	}
	/* What is left before the head was overwritten, and the block after it tells how much. */
	if (ring->tail == head)
		put_loss(journal, thread, offered, bpt_now());
}

void bpt_journal_write(struct bpt_journal *journal, int64_t margin_ns)
{
	int64_t now_ns = bpt_now();
	struct margin margin = { now_ns - margin_ns, margin_ns ? margin_ns + BPT_NS_PER_S : 0 };
	put_notes(journal);
	for (struct bpt_thread *thread = journal->tracer->threads; thread; thread = thread->next)
		drain(journal, thread, margin);
	if (!journal->writing)
		return;
	FOR_EACH_OUTPUT(journal)
	put_chunk(output, BPT_CHUNK_WRITTEN, NUMBERS(now_ns), NULL);
	flush(journal);
	journal->writing = false;
	journal->writes++;
}

void bpt_journal_end(struct bpt_journal *journal, enum bpt_output_kind kind)
{
	struct bpt_output *output = &journal->outputs[kind];
	bpt_journal_write(journal, 0);
	put_chunk(output, BPT_CHUNK_WRITTEN, NUMBERS(bpt_now()), NULL);
	put_chunk(output, BPT_CHUNK_CLOSED, NULL, 0, NULL);
	flush(journal);
	output->is_open = false;
}
