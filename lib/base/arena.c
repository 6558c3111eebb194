#include "base/arena.h"

#include "base/strbuf.h"

#include <stdalign.h>
#include <string.h>

enum {
	BLOCK_BYTES = 32 * 1024
};

struct arena_block {
	struct arena_block *next;
	size_t used, size;
	alignas(max_align_t) char bytes[];
};

void arena_deinit(struct arena *arena)
{
	while (arena->blocks) {
		struct arena_block *block = arena->blocks;
		arena->blocks = block->next;
		free(block);
	}
}

void *arena_alloc(struct arena *arena, size_t size)
{
	size = roundup(size, alignof(max_align_t));
	struct arena_block *block = arena->blocks;
	if (!block || block->size - block->used < size) {
		size_t room = MAX(size, (size_t)BLOCK_BYTES);
		block = xcalloc(1, sizeof(*block) + room);
		block->size = room;
		block->next = arena->blocks;
		arena->blocks = block;
	}
	block->used += size;
	return block->bytes + block->used - size;
}

char *arena_strndup(struct arena *arena, const char *text, size_t length)
{
	return memcpy(arena_alloc(arena, length + 1), text, length);
}

char *arena_strdup(struct arena *arena, const char *text)
{
	return arena_strndup(arena, text, strlen(text));
}

char *arena_printf(struct arena *arena, const char *format, ...)
{
	STRBUF(text);
	STRBUF_ADD_ARGS(&text, format);
	return arena_strdup(arena, strbuf_text(&text));
}
