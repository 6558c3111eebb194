/* The records of a manifest as JSON. One table for each drives its reading, writing and freeing. */
#pragma once

#include "io/jsonfile.h"
#include "stats/looks.h"

#include <stdbool.h>

enum field_type {
	FIELD_TEXT,
	FIELD_BOOL,
	FIELD_INT,
	FIELD_REAL,
	FIELD_TEXTS,
	FIELD_READINGS,
};

/* A table ends in one without a key. */
struct field {
	const char *key;
	size_t offset;
	enum field_type type;
	bool required;
};

#define FIELD(owner, name) #name, offsetof(struct owner, name)

void fields_free(const struct field *fields, void *record);

/* Adds them to @object, and returns that. */
struct json_object *fields_to_json(struct json_object *object, const struct field *fields,
				   const void *record);
MUST_CHECK struct error *fields_from_json(struct json_object *object, const struct field *fields,
					  void *record);

/* The member "looks" of @object, which has none if there are none. */
void looks_to_json(struct json_object *object, const struct looks *looks);
MUST_CHECK struct error *looks_from_json(struct json_object *object, struct looks *looks);
