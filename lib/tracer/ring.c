#include "tracer/ring.h"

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

bool bpt_ring_open_block(struct bpt_ring *ring)
{
	uint64_t head = atomic_load_explicit(&ring->head, memory_order_relaxed);
	uint64_t start = atomic_load_explicit(&ring->claimed, memory_order_relaxed);
	/* Closed even if the next cannot open, or a smaller event could slip in after a loss. */
	if (head < start) {
		atomic_store_explicit(&ring->words[head & ring->mask], 0, memory_order_relaxed);
		atomic_store_explicit(&ring->head, start, memory_order_release);
	}
	if (!ring->words ||
	    (ring->drops_newest && start + BPT_BLOCK_WORDS - ring->tail > ring->mask + 1)) {
		bpt_count_one(&ring->dropped);
		bpt_count_one(&ring->offered);
		return false;
	}
	atomic_store_explicit(&ring->claimed, start + BPT_BLOCK_WORDS, memory_order_relaxed);
	atomic_thread_fence(memory_order_release);
	atomic_store_explicit(&ring->words[start & ring->mask], ring->offered,
			      memory_order_relaxed);
	atomic_store_explicit(&ring->head, start + 1, memory_order_release);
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
