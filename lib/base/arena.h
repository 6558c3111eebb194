/* Memory for things that die together. A zeroed struct is an empty arena. Not thread-safe. */
#pragma once

#include "base/mem.h"

struct arena {
	struct arena_block *blocks;
};

void arena_deinit(struct arena *arena);

/* Zeroed, and aligned for any type. */
NEVER_NULL void *arena_alloc(struct arena *arena, size_t size);
NEVER_NULL char *arena_strndup(struct arena *arena, const char *text, size_t length);
NEVER_NULL char *arena_strdup(struct arena *arena, const char *text);
NEVER_NULL char *arena_printf(struct arena *arena, const char *format, ...) PRINTF(2, 3);
