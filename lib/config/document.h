/*
 * One JSON file as people write it, with comments and trailing commas. json-c parses it, but knows
 * neither the line of a key nor that a key came twice. So each key is given a tag that is unique
 * and holds its line, and objects are read through members_of(), which takes the tags off again.
 */
#pragma once

#include "base/arena.h"
#include "base/error.h"

#include <json.h>

struct member {
	const char *name; /* NULL after the last member */
	int line;
	struct json_object *value; /* NULL for null */
};

/* The caller releases *@root, always an object, with json_object_put(). */
MUST_CHECK struct error *document_read(const char *path, struct json_object **root);

/* In file order, duplicates included. */
const struct member *members_of(struct json_object *object, struct arena *arena);
