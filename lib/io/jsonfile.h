/* JSON that a program wrote, as a json-c tree. The caller releases it with json_object_put(). */
#pragma once

#include "base/error.h"

#include <json.h>

static inline void json_object_destroy(struct json_object *json)
{
	json_object_put(json);
}
DEFINE_AUTO(json_object)

/* @text must hold one object. Errors give @name and the line. */
MUST_CHECK struct error *jsonfile_parse(const char *name, const char *text,
					struct json_object **root);

/* Reads as textfile_read_up_to() does, then parses. */
MUST_CHECK struct error *jsonfile_read(const char *path, size_t max_bytes,
				       struct json_object **root);

/* Indented by two spaces, with a final newline. */
NEVER_NULL char *jsonfile_format(struct json_object *root);

/* A member, or NULL if @object is NULL, is no object or lacks it. A text must be a string too. */
struct json_object *jsonfile_member(struct json_object *object, const char *key);
const char *jsonfile_text(struct json_object *object, const char *key);

/* 0 for anything that is no array. */
size_t jsonfile_length(struct json_object *array);

/* Sets a string member, unless @text is NULL or empty. Bad UTF-8 becomes U+FFFD. */
void jsonfile_set_text(struct json_object *object, const char *key, const char *text);

/* Each returns a new, empty object: the member @key, or the last of the array @key. */
struct json_object *jsonfile_add_object(struct json_object *object, const char *key);
struct json_object *jsonfile_append_object(struct json_object *object, const char *key);
