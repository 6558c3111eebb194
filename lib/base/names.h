/*
 * Interned names: each distinct string gets the next number from 0, so that rows hold a number.
 * A zeroed struct is an empty table. Not thread-safe.
 */
#pragma once

#include "base/arena.h"

#include <stdbool.h>
#include <stdint.h>

struct name {
	const char *text; /* ends in a NUL, and stays in place for the life of the table */
	uint32_t length;
	uint32_t hash;
};

struct names {
	struct name *items;
	size_t count;
	uint32_t *slots; /* open addressing; an id plus one, or 0 */
	size_t slot_count;
	struct arena arena;
};

void names_deinit(struct names *names);

uint32_t names_intern(struct names *names, const char *text, size_t length);
/* The text of its number is @first, a NUL and @second. */
uint32_t names_intern_pair(struct names *names, const char *first, const char *second);
bool names_find(const struct names *names, const char *text, size_t length, uint32_t *id);

static inline const char *names_text(const struct names *names, uint32_t id)
{
	return names->items[id].text;
}
