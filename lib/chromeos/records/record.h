/*
 * The records of the trace-result database (proto/results.proto). In memory a record is its proto3
 * JSON tree; it passes through the schema whenever it is read or written. A file whose name ends
 * in .json holds JSON, and any other one binary message.
 */
#pragma once

#include "base/strbuf.h"
#include "base/strlist.h"
#include "io/jsonfile.h"

#include <stdbool.h>

#define RECORD_MAX_BYTES (64 << 20)

enum record_type {
	RECORD_SOFTWARE,
	RECORD_MACHINE,
	RECORD_RESULTS,
};

/* The message's name, such as "SoftwareConfig". */
const char *record_type_name(enum record_type type);

/* Replaces the tree by its one true spelling: fields in order, and zero values left out. */
MUST_CHECK struct error *record_normalise(enum record_type type, struct json_object **record);

MUST_CHECK struct error *record_read(const char *path, enum record_type type,
				     struct strlist *warnings, struct json_object **out);

/* Finds out which of the types the file holds. */
MUST_CHECK struct error *record_read_any(const char *path, enum record_type *type,
					 struct strlist *warnings, struct json_object **out);

/* Writes the file whole or not at all. A NULL @path or "-" is stdout, which gets JSON. */
MUST_CHECK struct error *record_write(const char *path, enum record_type type,
				      struct json_object *record);

/* The id of a Machine or SoftwareConfig; NULL if it has none. */
const char *record_id(enum record_type type, struct json_object *record);

/* A @ref that ends in .json or .pb names a file, whose id is taken. Any other is the id itself. */
MUST_CHECK struct error *record_resolve(const char *ref, enum record_type type,
					struct strlist *warnings, char **id);

/* Sets the member @key to an id message, which is empty for an empty @id. */
void record_set_id(struct json_object *record, const char *key, const char *id);

void record_set_time(struct json_object *record, const char *key, int64_t seconds);

/* A copy without what is new at every probe: the time, and a SoftwareConfig's id. */
struct json_object *record_substance(enum record_type type, struct json_object *record);

/* A random UUID of version 4. */
MUST_CHECK struct error *record_new_id(char **id);
