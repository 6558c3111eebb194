/* The fields of one row, in the order that a header gave them. This is the portable parser. */
#pragma once

#include "model/apitrace_row.h"

#include <stddef.h>

#define APITRACE_MAX_NAME_BYTES 1024

/* These follow enum apitrace_value. */
enum {
	FIELD_NUMBER = APITRACE_VALUES,
	FIELD_PROGRAM,
	FIELD_NAME,
	FIELD_IGNORED
};

struct field_order {
	const uint8_t *fields;
	size_t count;
	bool allows_gaps; /* in a metric table, "-" and "#ERR1" stand for a missing value */
};

extern const struct field_order standard_field_order;

struct parsed_fields {
	const char *word; /* the name; after a failure, what was found, which may be nothing */
	size_t word_length;
	const char *expected; /* after a failure */
	const char *limit;    /* may follow @expected: " that fits 64 bits" */
};

/* Parses what follows a row's first word, up to @end. Sets all of @row but the name. */
bool fields_parse(const struct field_order *order, const char *text, const char *end,
		  struct apitrace_row *row, struct parsed_fields *parsed);
