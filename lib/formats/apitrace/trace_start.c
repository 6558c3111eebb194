#include "formats/apitrace/trace_start.h"

#include "base/mem.h"

#include <ctype.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define NEWEST_VERSION 15 /* apitrace 13 writes 6 */
#define FIRST_WITH_THREADS 4
#define FIRST_WITH_PROPERTIES 6
#define LEAST_NAME_BYTES 3

struct head_cursor {
	const unsigned char *at, *end;
};

/* Seven bits a byte, the lowest first. Past the end, it is 0. */
static uint64_t take_number(struct head_cursor *cursor)
{
	uint64_t number = 0;
	for (int shift = 0; cursor->at < cursor->end && shift < 64; shift += 7) {
		number |= (uint64_t)(*cursor->at & 0x7f) << shift;
		if (!(*cursor->at++ & 0x80))
			break;
	}
	return number;
}

static char *take_text(struct head_cursor *cursor)
{
	uint64_t length = take_number(cursor);
	length = MIN(length, (size_t)(cursor->end - cursor->at));
	cursor->at += length;
	return xstrndup((const char *)cursor->at - length, length);
}

static bool is_identifier(const char *name)
{
	for (const char *at = name; *at; at++) {
		if (!isalnum((unsigned char)*at) && !strchr("_.:", *at))
			return false;
	}
	return strlen(name) >= LEAST_NAME_BYTES;
}

static bool skip_properties(struct head_cursor *cursor)
{
	for (;;) {
		AUTO_FREE char *name = take_text(cursor);
		if (!is_identifier(name))
			return !*name;
		free(take_text(cursor));
	}
}

/* A version, perhaps another and properties, and then the first call: 0, a thread, an id, a name.
 */
char *trace_first_function(const void *bytes, size_t length)
{
	struct head_cursor cursor = { bytes, (const unsigned char *)bytes + length };
	uint64_t version = take_number(&cursor);
	if (version > NEWEST_VERSION)
		return NULL;
	if (version >= FIRST_WITH_PROPERTIES &&
	    (take_number(&cursor) > version || !skip_properties(&cursor)))
		return NULL;
	if (take_number(&cursor))
		return NULL;
	if (version >= FIRST_WITH_THREADS)
		take_number(&cursor);
	take_number(&cursor);
	AUTO_FREE char *function = take_text(&cursor);
	return is_identifier(function) ? TAKE(function) : NULL;
}
