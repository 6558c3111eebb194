#include "base/names.h"

#include "base/strbuf.h"

#include <string.h>

void names_deinit(struct names *names)
{
	free(names->items);
	free(names->slots);
	arena_deinit(&names->arena);
	*names = (struct names){ 0 };
}

static uint64_t mix(uint64_t hash, uint64_t word)
{
	hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
	return hash ^ hash >> 32;
}

static uint32_t hash_text(const char *text, size_t length)
{
	uint64_t hash = length, word;
	for (; length >= sizeof(word); text += sizeof(word), length -= sizeof(word)) {
		memcpy(&word, text, sizeof(word));
		hash = mix(hash, word);
	}
	for (word = 0; length; length--)
		word = word << 8 | (unsigned char)*text++;
	return (uint32_t)mix(mix(hash, word), 0);
}

/* The slot that holds @name, or else the free one where it belongs. */
static uint32_t *find_slot(const struct names *names, const struct name *name)
{
	for (size_t at = name->hash;; at++) {
		uint32_t *slot = &names->slots[at & (names->slot_count - 1)];
		if (!*slot)
			return slot;
		const struct name *held = &names->items[*slot - 1];
		if (held->hash == name->hash && held->length == name->length &&
		    memcmp(held->text, name->text, name->length) == 0)
			return slot;
	}
}

static void grow(struct names *names)
{
	free(names->slots);
	names->slot_count = MAX(2 * names->slot_count, 64);
	names->slots = xcalloc(names->slot_count, sizeof(*names->slots));
	for (size_t id = 0; id < names->count; id++)
		*find_slot(names, &names->items[id]) = id + 1;
}

uint32_t names_intern(struct names *names, const char *text, size_t length)
{
	if (2 * names->count >= names->slot_count)
		grow(names);
	struct name name = { text, length, hash_text(text, length) };
	uint32_t *slot = find_slot(names, &name);
	if (!*slot) {
		name.text = memcpy(arena_alloc(&names->arena, length + 1), text, length);
		*ARRAY_PUSH(names->items, names->count) = name;
		*slot = names->count;
	}
	return *slot - 1;
}

bool names_find(const struct names *names, const char *text, size_t length, uint32_t *id)
{
	if (!names->count)
		return false;
	uint32_t held = *find_slot(names, &(struct name){ text, length, hash_text(text, length) });
	if (held)
		*id = held - 1;
	return held != 0;
}

uint32_t names_intern_pair(struct names *names, const char *first, const char *second)
{
	STRBUF(key);
	strbuf_add(&key, first, strlen(first) + 1);
	strbuf_adds(&key, second);
	return names_intern(names, key.data, key.length);
}
