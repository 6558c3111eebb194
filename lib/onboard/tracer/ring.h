/*
 * One thread's events. Only that thread stores, and it never waits; any thread may read.
 *
 * The ring is 64-bit words, in blocks that no event straddles. A position counts words from the
 * start of time. A block opens with the number of events offered before it, so a reader that comes
 * to a block knows exactly how many it has missed, whether they were dropped or overwritten. An
 * event is a label, a time and its values; a label of 0 ends a block early.
 *
 * The owner announces a block in `claimed` before it writes there, and events in `head` after. A
 * reader copies a block and then looks at `claimed`, as with a sequence lock, to see whether the
 * copy is good.
 */
#pragma once

#include "onboard/tracer/boardprof_tracer.h"

#include <stdatomic.h>

#define BPT_BLOCK_WORDS 512
#define BPT_LEAST_RING_BYTES (16 << 10)
#define BPT_EVENT_WORDS 2 /* before its values */
#define BPT_MAX_TYPES (1 << 20)
#define BPT_CACHE_LINE 64

/* From the low bit: kind (4), words in the event (4), unused (4), type (20), track (32). */
#define BPT_LABEL_OF_TYPE(type) ((uint32_t)(type) << 12)
#define BPT_LABEL_OF(kind, count) ((((count) + BPT_EVENT_WORDS) << 4) + (kind))
#define BPT_LABEL_KIND(label) ((unsigned)(label)&15)
#define BPT_LABEL_WORDS(label) ((unsigned)(label) >> 4 & 15)
#define BPT_LABEL_TYPE(label) ((uint32_t)(label) >> 12)
#define BPT_LABEL_TRACK(label) ((uint32_t)((label) >> 32))

struct bpt_ring {
	/* Stored by the owner. The words are mapped when the first event comes. */
	_Alignas(BPT_CACHE_LINE) _Atomic uint64_t head;
	_Atomic uint64_t claimed; /* the end of the open block */
	_Atomic uint64_t *block;  /* the open one, or NULL */
	uint64_t value_words;	  /* in it; from these its events are counted when it closes */
	_Atomic uint64_t
		offered; /* events, dropped ones included, except those of the open block */
	_Atomic uint64_t dropped;
	_Atomic uint64_t *words;
	uint64_t mask; /* the number of words, less one */
	bool drops_newest;

	/* Stored by the one reader that consumes. */
	_Alignas(BPT_CACHE_LINE) _Atomic uint64_t tail;
	_Atomic uint64_t passed; /* events before the tail, read or not */
	_Atomic uint64_t missed;
};

/* A copy of one block, or of what has been stored in it so far. */
struct bpt_block {
	uint64_t position; /* of words[0] */
	unsigned next, end;
	uint64_t words[BPT_BLOCK_WORDS];
};

void bpt_ring_map(struct bpt_ring *ring, size_t bytes, bool drops_newest);
void bpt_ring_unmap(struct bpt_ring *ring);

/* Moves on to a new block, or counts a dropped event and returns false. */
bool bpt_ring_open_block(struct bpt_ring *ring);
void bpt_ring_close_block(struct bpt_ring *ring);

/* Where the owner's next event goes, if it has room for @count values. */
static inline bool bpt_ring_has_room(const struct bpt_ring *ring, unsigned count, uint64_t *head)
{
	*head = atomic_load_explicit(&ring->head, memory_order_relaxed);
	return *head + BPT_EVENT_WORDS + count <=
	       atomic_load_explicit(&ring->claimed, memory_order_relaxed);
}

static inline _Atomic uint64_t *bpt_ring_place(const struct bpt_ring *ring, uint64_t head)
{
	return ring->block + head % BPT_BLOCK_WORDS;
}

/* @words is the place of @head. */
static inline void bpt_ring_store(struct bpt_ring *ring, uint64_t head, _Atomic uint64_t *words,
				  uint64_t label, int64_t time_ns, const uint64_t *values,
				  unsigned count)
{
	ring->value_words += count;
	atomic_store_explicit(&words[0], label, memory_order_relaxed);
	atomic_store_explicit(&words[1], time_ns, memory_order_relaxed);
	for (unsigned i = 0; i < count; i++)
		atomic_store_explicit(&words[BPT_EVENT_WORDS + i], values[i], memory_order_relaxed);
	atomic_store_explicit(&ring->head, head + BPT_EVENT_WORDS + count, memory_order_release);
}

/*
 * Copies the block in which @position lies, or the oldest after it that survives. False if there is
 * nothing before @head, which is a value that the ring's head has had.
 */
bool bpt_ring_copy(const struct bpt_ring *ring, uint64_t position, uint64_t head,
		   struct bpt_block *block);

/* The label of the block's next event, followed by its time and values; or NULL. */
static inline const uint64_t *bpt_block_peek(const struct bpt_block *block)
{
	return block->next < block->end && block->words[block->next] ? &block->words[block->next]
								     : NULL;
}

/* Events dropped, or overwritten before they were consumed. */
uint64_t bpt_ring_lost(const struct bpt_ring *ring);
