/*
 * JSON read in place, without a tree. The text is followed by a NUL and SCAN_PADDING readable
 * bytes. A function that fails leaves the cursor at the fault and says what it expected; at the
 * end of the text, that only means that more is needed.
 */
#pragma once

#include "base/strbuf.h"

#include <stdbool.h>
#include <stdint.h>

#define SCAN_PADDING 16
#define SCAN_MAX_DEPTH 200

struct scan {
	const char *at;
	const char *expected;
	bool past_limit; /* it failed on text that may well be JSON */
};

enum token_type {
	TOKEN_ABSENT, /* also null */
	TOKEN_STRING,
	TOKEN_NUMBER,
	TOKEN_TRUE,
	TOKEN_FALSE,
	TOKEN_OBJECT,
	TOKEN_ARRAY,
};

struct token {
	const char *text; /* a string's without its quotes */
	uint32_t length;
	uint8_t type;
	bool escaped; /* a string with a backslash */
	/* A number is @digits over ten to the @decimals, if that is not negative. */
	int8_t decimals;
	uint64_t digits;
};

static inline void scan_space(struct scan *scan)
{
	const char *at = scan->at;
	while ((unsigned char)*at <= ' ' &&
	       (*at == ' ' || *at == '\n' || *at == '\t' || *at == '\r'))
		at++;
	scan->at = at;
}

bool scan_value(struct scan *scan, struct token *token);

/*
 * Reads the object at the cursor. The value of a key that is among @keys goes to the token of the
 * same index, and sets that bit of *@found. Keys have at most eight bytes, padded with NULs.
 */
struct scan_keys {
	const char (*names)[8];
	size_t count;
};
bool scan_object(struct scan *scan, struct scan_keys keys, struct token *tokens, uint32_t *found);

/* Steps through an object that has been scanned before: start with @scan at its brace. */
bool scan_next_member(struct scan *scan, struct token *key, struct token *value);

/* The member of a token that is an object; else an absent one. */
struct token token_member(const struct token *object, const char *key);

bool token_is(const struct token *token, const char *text);

/* Adds a string without its escapes, or anything else as it stands. NUL becomes U+FFFD. */
void token_add_text(struct strbuf *buf, const struct token *token);
/* The same for the one escape at @at. Returns how many bytes it took. */
size_t token_add_escape(struct strbuf *buf, const char *at);

/* All of these also take a number in quotes. */
bool token_to_double(const struct token *token, double *value);
bool token_to_integer(const struct token *token, uint64_t *value); /* wraps if negative */
/* Thousandths, rounded to the nearest; false if there are more than @limit. */
bool token_to_thousandths(const struct token *token, int64_t limit, int64_t *value);
/* The same for the sum of two, which is rounded once. */
bool token_sum_to_thousandths(const struct token *a, const struct token *b, int64_t limit,
			      int64_t *value);

/* Whether token_to_thousandths() has nothing to round. */
static inline bool token_is_in_thousandths(const struct token *token)
{
	return token->type == TOKEN_NUMBER && token->decimals >= 0 && token->decimals <= 3;
}
