/*
 * Files that we download or unpack lie among the user's own, under their natural names. Each has a
 * hidden record beside it, named after its source, with its SHA-256; the record is also the lock
 * between two harvests. A file is reused, replaced or deleted only if its record proves it ours.
 */
#pragma once

#include "remote/payload.h"

struct cache_slot {
	char *dir, *record_path;
	char *part_path; /* where the file is made */
	char *name;	 /* its natural name, once found or stored */
	char key[17];
	char *stamp;
	int fd;
};

/* Waits for the slot of @source in @dir. A file made under another @stamp is out of date. */
MUST_CHECK struct error *cache_slot_lock(const char *dir, const char *source, const char *stamp,
					 struct cache_slot **out);
void cache_slot_destroy(struct cache_slot *slot);
DEFINE_AUTO(cache_slot)

/* Opens the slot's file if it is there, current and unchanged. Otherwise leaves *@found NULL. */
MUST_CHECK struct error *cache_slot_find(struct cache_slot *slot, struct payload **found);

/* Gives the part the name @name, or one like it if that is taken, records it and opens it. */
MUST_CHECK struct error *cache_slot_store(struct cache_slot *slot, const char *name,
					  struct payload **out);

/* Deletes a file that was found or stored, and its record. Whoever has it open can go on. */
void cache_discard(const char *record_path, const struct payload *payload);
