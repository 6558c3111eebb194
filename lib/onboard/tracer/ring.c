#include "onboard/tracer/ring.h"

#include <sys/mman.h>

/* If memory is short, the ring stays without words, and drops everything. */
void bpt_ring_map(struct bpt_ring *ring, size_t bytes, bool drops_newest)
{
	void *words = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	ring->words = words == MAP_FAILED ? NULL : words;
	ring->mask = bytes / sizeof(uint64_t) - 1;
	ring->drops_newest = drops_newest;
}

void bpt_ring_unmap(struct bpt_ring *ring)
{
	if (ring->words)
		munmap((void *)ring->words, (ring->mask + 1) * sizeof(uint64_t));
}

/* For a number that only the calling thread changes. */
static void add_to(_Atomic uint64_t *number, uint64_t more)
{
	atomic_store_explicit(number, *number + more, memory_order_release);
}

void bpt_ring_close_block(struct bpt_ring *ring)
{
	if (!ring->block)
		return;
	uint64_t free_words = ring->claimed - ring->head, used = BPT_BLOCK_WORDS - free_words;
	if (free_words > 0)
		atomic_store_explicit(&ring->block[used], 0, memory_order_relaxed);
	add_to(&ring->head, free_words);
	add_to(&ring->offered, (used - 1 - ring->value_words) / BPT_EVENT_WORDS);
	ring->block = NULL;
	ring->value_words = 0;
}

bool bpt_ring_open_block(struct bpt_ring *ring)
{
	/* Even if the next cannot open, or a smaller event could slip in after a loss. */
	bpt_ring_close_block(ring);
	uint64_t start = ring->claimed;
	if (!ring->words ||
	    (ring->drops_newest && start + BPT_BLOCK_WORDS - ring->tail > ring->mask + 1)) {
		add_to(&ring->dropped, 1);
		add_to(&ring->offered, 1);
		return false;
	}
	add_to(&ring->claimed, BPT_BLOCK_WORDS);
	atomic_thread_fence(memory_order_release);
	ring->block = ring->words + (start & ring->mask);
	atomic_store_explicit(&ring->block[0], ring->offered, memory_order_relaxed);
	add_to(&ring->head, 1);
	return true;
}

static uint64_t oldest_position(const struct bpt_ring *ring)
{
	uint64_t claimed = atomic_load_explicit(&ring->claimed, memory_order_relaxed);
	return claimed > ring->mask ? claimed - ring->mask - 1 : 0;
}

bool bpt_ring_copy(const struct bpt_ring *ring, uint64_t position, uint64_t head,
		   struct bpt_block *block)
{
	while (position < head) {
		block->next = position % BPT_BLOCK_WORDS;
		block->position = position - block->next;
		uint64_t stored = head - block->position;
		block->end = stored < BPT_BLOCK_WORDS ? stored : BPT_BLOCK_WORDS;
		const _Atomic uint64_t *words = ring->words + (block->position & ring->mask);
		for (unsigned i = block->next, end = block->end; i < end; i++)
			block->words[i] = atomic_load_explicit(&words[i], memory_order_relaxed);
		atomic_thread_fence(memory_order_acquire);
		uint64_t oldest = oldest_position(ring);
		if (oldest <= block->position)
			return true;
		position = oldest;
	}
	return false;
}

uint64_t bpt_ring_lost(const struct bpt_ring *ring)
{
	uint64_t head = ring->head;
	if (head == 0 || ring->drops_newest)
		return ring->dropped;
	/* In this order, a loss that the consumer notes meanwhile is not counted twice. */
	uint64_t missed = ring->missed;
	struct bpt_block oldest;
	while (!bpt_ring_copy(ring, 0, head, &oldest))
		head = ring->head;
	uint64_t passed = ring->passed;
	return missed + (oldest.words[0] > passed ? oldest.words[0] - passed : 0);
}
