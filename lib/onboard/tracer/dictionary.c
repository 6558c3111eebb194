#include "onboard/tracer/state.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* A program that makes up names without end must not run out of memory on our account. */
#define MAX_BYTES (64 << 20)
#define ENTRY_BYTES 64 /* about what an entry takes besides its text */
#define MAX_NAME_BYTES (64 << 10)

_Static_assert(MAX_BYTES / ENTRY_BYTES <= BPT_MAX_TYPES, "a label must hold any type's id");

static uint32_t *find_slot(const struct bpt_texts *texts, const char *text)
{
	uint32_t hash = 2166136261; /* FNV-1a */
	for (const char *letter = text; *letter; letter++)
		hash = (hash ^ (unsigned char)*letter) * 16777619;
	for (;; hash++) {
		uint32_t *slot = &texts->slots[hash & (texts->slot_count - 1)];
		if (!*slot || strcmp(texts->items[*slot - 1].text, text) == 0)
			return slot;
	}
}

static bool texts_grow(struct bpt_texts *texts)
{
	uint32_t slot_count = texts->slot_count ? 2 * texts->slot_count : 64;
	struct bpt_text *items = realloc(texts->items, slot_count / 2 * sizeof(*items));
	if (!items)
		return false;
	texts->items = items;
	uint32_t *slots = calloc(slot_count, sizeof(*slots));
	if (!slots)
		return false;
	free(texts->slots);
	texts->slots = slots;
	texts->slot_count = slot_count;
	for (uint32_t i = 0; i < texts->count; i++)
		*find_slot(texts, items[i].text) = i + 1;
	return true;
}

/* These two return an index plus one, or 0. */
static uint32_t texts_find(const struct bpt_texts *texts, const char *text)
{
	return texts->count ? *find_slot(texts, text) : 0;
}

static uint32_t texts_add(struct bpt_texts *texts, const char *text, void *object)
{
	if (texts->count == texts->slot_count / 2 && !texts_grow(texts))
		return 0;
	char *copy = strdup(text);
	if (!copy)
		return 0;
	texts->items[texts->count] = (struct bpt_text){ copy, object };
	return *find_slot(texts, text) = ++texts->count;
}

static void texts_deinit(struct bpt_texts *texts)
{
	for (uint32_t i = 0; i < texts->count; i++) {
		free(texts->items[i].text);
		free(texts->items[i].object);
	}
	free(texts->items);
	free(texts->slots);
}

void bpt_dictionary_deinit(struct bpt_dictionary *dictionary)
{
	texts_deinit(&dictionary->types);
	texts_deinit(&dictionary->strings);
	while (dictionary->notes)
		bpt_note_remove(dictionary, &dictionary->notes);
}

static bool take_room(struct bpt_tracer *tracer, size_t length, size_t longest)
{
	size_t *bytes = &tracer->dictionary.bytes;
	if (length <= longest && *bytes + length + ENTRY_BYTES <= MAX_BYTES) {
		*bytes += length + ENTRY_BYTES;
		return true;
	}
	if (tracer->phase == BPT_RUNNING)
		bpt_warn(
			"no room for a text of %zu bytes: the limits are %zu for it, %d MiB for all",
			length, longest, MAX_BYTES >> 20);
	return false;
}

static void type_refresh(struct bpt_type_entry *type)
{
	bool on = type->tracer->phase == BPT_RUNNING && !type->tracer->paused && !type->muted;
	__atomic_store_n(&type->public.on, on, __ATOMIC_RELAXED);
}

void bpt_types_refresh(struct bpt_tracer *tracer)
{
	for (uint32_t i = 0; i < tracer->dictionary.types.count; i++)
		type_refresh(tracer->dictionary.types.items[i].object);
}

static struct bpt_type_entry *type_intern(struct bpt_tracer *tracer, const char *name,
					  const char *fields)
{
	struct bpt_texts *types = &tracer->dictionary.types;
	uint32_t number = texts_find(types, name);
	if (number)
		return types->items[number - 1].object;
	size_t length = strlen(fields);
	if (!take_room(tracer, strlen(name) + length, MAX_NAME_BYTES))
		return NULL;
	struct bpt_type_entry *type = calloc(1, sizeof(*type) + length + 1);
	if (!type || !texts_add(types, name, type)) {
		free(type);
		return NULL;
	}
	type->label = BPT_LABEL_OF_TYPE(types->count - 1);
	type->tracer_serial = tracer->serial;
	type->tracer = tracer;
	type->name = types->items[types->count - 1].text;
	type->muted = bpt_settings_mute(name);
	memcpy(type->fields, fields, length + 1);
	type_refresh(type);
	return type;
}

struct bpt_type *bpt_register(struct bpt_tracer *tracer, const char *name, const char *fields)
{
	static struct bpt_type_entry always_off;
	if (!tracer || !name)
		return &always_off.public;
	bpt_lock();
	bpt_start_if_asked(tracer);
	struct bpt_type_entry *type = type_intern(tracer, name, fields ? fields : "");
	bpt_unlock();
	return type ? &type->public : &always_off.public;
}

void bpt_mute(struct bpt_type *type, bool muted)
{
	struct bpt_type_entry *entry = (struct bpt_type_entry *)type;
	if (!entry->tracer)
		return;
	bpt_lock();
	entry->muted = muted;
	type_refresh(entry);
	bpt_unlock();
}

static uint32_t string_intern(struct bpt_tracer *tracer, const char *text)
{
	uint32_t id = texts_find(&tracer->dictionary.strings, text);
	if (!id && take_room(tracer, strlen(text), MAX_NAME_BYTES))
		id = texts_add(&tracer->dictionary.strings, text, NULL);
	return id;
}

uint32_t bpt_intern(struct bpt_tracer *tracer, const char *text)
{
	if (!tracer || !text)
		return 0;
	bpt_lock();
	uint32_t id = string_intern(tracer, text);
	bpt_unlock();
	return id;
}

void bpt_note_remove(struct bpt_dictionary *dictionary, struct bpt_note **link)
{
	struct bpt_note *note = *link;
	*link = note->next;
	dictionary->bytes -= strlen(note->text) + ENTRY_BYTES;
	free(note);
}

int bpt_note_add(struct bpt_tracer *tracer, const char *key, uint32_t track, const char *text)
{
	struct bpt_dictionary *dictionary = &tracer->dictionary;
	size_t length = strlen(text);
	if (track > dictionary->strings.count)
		return -EINVAL;
	uint32_t key_id = string_intern(tracer, key);
	struct bpt_note *note = malloc(sizeof(*note) + length + 1);
	if (!note || !key_id || !take_room(tracer, length, BPT_MAX_TEXT_BYTES)) {
		free(note);
		return -ENOMEM;
	}
	*note = (struct bpt_note){
		.time_ns = bpt_now(), .tid = bpt_thread_id(), .key = key_id, .track = track
	};
	memcpy(note->text, text, length + 1);

	/* A writer removes what was replaced, once it has written it. */
	bool has_writer = tracer->writer && tracer->has_output;
	struct bpt_note **link = &dictionary->notes;
	while (*link) {
		(*link)->replaced |= (*link)->key == key_id && (*link)->track == track;
		if ((*link)->replaced && !has_writer)
			bpt_note_remove(dictionary, link);
		else
			link = &(*link)->next;
	}
	*link = note;
	dictionary->note_serial++;
	return 0;
}

int bpt_note(struct bpt_tracer *tracer, const char *key, uint32_t track, const char *text)
{
	if (!key || !text)
		return -EINVAL;
	if (!tracer)
		return 0;
	bpt_lock();
	int error = bpt_note_add(tracer, key, track, text);
	bpt_unlock();
	return error;
}
