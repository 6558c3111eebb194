/* JSON that a program wrote, as a json-c tree. The caller releases it with json_object_put(). */
#pragma once

#include "base/error.h"

#include <json.h>

/* @text must hold one object. Errors give @name and the line. */
MUST_CHECK struct error *jsonfile_parse(const char *name, const char *text,
					struct json_object **root);

/* Reads as textfile_read_up_to() does, then parses. */
MUST_CHECK struct error *jsonfile_read(const char *path, size_t max_bytes,
				       struct json_object **root);
