#include "formats/perf_script/known.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#define FIRST_SLOTS 256
#define MAX_SLOTS (1 << 18)

struct digest digest_of(struct script_text text)
{
	XXH128_hash_t hash = XXH3_128bits(text.start, text.end - text.start);
	return (struct digest){ hash.low64, hash.high64 };
}

void known_deinit(struct known *known)
{
	free(known->slots);
}

static struct meaning *find_slot(const struct known *known, struct digest key)
{
	for (size_t at = key.low;; at++) {
		struct meaning *slot = &known->slots[at & (known->slot_count - 1)];
		if (!slot->id || (slot->key.low == key.low && slot->key.high == key.high))
			return slot;
	}
}

static void make_room(struct known *known)
{
	CLEANUP(known_deinit) struct known old = *known;
	size_t slot_count = MIN(MAX(2 * old.slot_count, FIRST_SLOTS), MAX_SLOTS);
	*known = (struct known){ xcalloc(slot_count, sizeof(*known->slots)), slot_count };
	for (size_t i = 0; i < old.slot_count && slot_count > old.slot_count; i++) {
		if (old.slots[i].id) {
			*find_slot(known, old.slots[i].key) = old.slots[i];
			known->count++;
		}
	}
}

struct meaning *known_look_up(struct known *known, struct digest text, uint64_t context)
{
	if (2 * known->count >= known->slot_count)
		make_room(known);
	context *= UINT64_C(0x9e3779b97f4a7c15);
	text.low ^= context ^ context >> 32;
	struct meaning *slot = find_slot(known, text);
	if (!slot->id) {
		slot->key = text;
		known->count++;
	}
	return slot;
}
