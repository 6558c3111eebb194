/*
 * A description of a system as labelled texts, and what differs between two such. Hardware
 * descriptions and database records are both compared in this form.
 */
#pragma once

#include "base/names.h"
#include "io/jsonfile.h"

enum property_kind {
	PROPERTY_PLAIN,
	PROPERTY_PASSING, /* shown, but never compared: a temperature */
	PROPERTY_PRODUCT, /* names itself, as "Mesa 22.3.6" does */
	PROPERTY_WORDS,	  /* long: a sentence about a change gives only the words that differ */
};

/* A zeroed struct is an empty list. */
struct properties {
	struct names labels; /* a label's id is its item's index */
	struct property {
		const char *value;
		enum property_kind kind;
	} * items;
	size_t count;
};

#define PROPERTIES(name) CLEANUP(properties_deinit) struct properties name = { 0 }
void properties_deinit(struct properties *properties);

/* A label that is there already gets the value added to its own: two versions of one package. */
void properties_add(struct properties *properties, const char *label, const char *value,
		    enum property_kind kind);

/* Adds every value in @json under its path. An item of an array goes by its "name", if it has one.
 */
void properties_add_json(struct properties *properties, const char *path, struct json_object *json);

struct change {
	const char *label;
	const char *before, *after; /* one may be NULL */
	enum property_kind kind;
};

/* In the order of @before, then what only @after has. The changes point into both; free the array.
 */
size_t properties_compare(const struct properties *before, const struct properties *after,
			  struct change **changes);

/* "governor performance → schedutil", "Mesa 22.3.6 → 23.1.0". */
char *change_phrase(const struct change *change);
