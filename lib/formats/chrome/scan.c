#include "formats/chrome/scan.h"

#include <endian.h>

#define EXACT_DIGITS 19
#define EACH_BYTE(byte) (UINT64_C(0x0101010101010101) * (byte))
#define INLINE static inline __attribute__((always_inline))
#define QUOTE(text) #text
#define QUOTE_VALUE(macro) QUOTE(macro)

/* Inside this file a step takes a place and returns the next, or NULL after fail(). */
static const char *fail(struct scan *scan, const char *at, const char *expected)
{
	*scan = (struct scan){ at, expected };
	return NULL;
}

INLINE const char *past_space(const char *at)
{
	struct scan scan = { at };
	scan_space(&scan);
	return scan.at;
}

INLINE uint64_t load_word(const char *at)
{
	uint64_t word;
	memcpy(&word, at, sizeof(word));
	return le64toh(word);
}

/* The first quote, backslash or control character, eight bytes at a time. */
INLINE const char *next_special(const char *at)
{
	for (;; at += sizeof(uint64_t)) {
		uint64_t word = load_word(at);
		/* Flipping one bit puts the quote right above the control characters. */
		uint64_t low = (word ^ EACH_BYTE(2)) - EACH_BYTE(0x21);
		uint64_t backslash = (word ^ EACH_BYTE('\\')) - EACH_BYTE(1);
		uint64_t hits = (low | backslash) & ~word & EACH_BYTE(0x80);
		if (hits)
			return at + __builtin_ctzll(hits) / 8;
	}
}

INLINE const char *read_string(struct scan *scan, const char *at, struct token *token)
{
	token->type = TOKEN_STRING;
	token->text = ++at;
	token->escaped = false;
	while (*(at = next_special(at)) != '"') {
		if (*at == '\\') {
			token->escaped = true;
			at++;
		}
		if (!*at || *at == '\n')
			return fail(scan, at, "the end of a string");
		at++;
	}
	token->length = at - token->text;
	return at + 1;
}

INLINE bool is_digit(char byte)
{
	return (unsigned char)(byte - '0') < 10;
}

INLINE const char *read_digits(const char *at, uint64_t *digits)
{
	uint64_t value = *digits;
	for (; is_digit(*at); at++)
		value = value * 10 + (*at - '0');
	*digits = value;
	return at;
}

INLINE const char *read_number(struct scan *scan, const char *at, struct token *token)
{
	token->type = TOKEN_NUMBER;
	token->text = at;
	at += *at == '-';
	uint64_t digits = 0;
	const char *first = at, *point = at = read_digits(at, &digits);
	ptrdiff_t decimals = 0;
	if (*at == '.') {
		at = read_digits(at + 1, &digits);
		decimals = at - point - 1;
	}
	token->digits = digits;
	token->decimals = point - first + decimals <= EXACT_DIGITS ? decimals : -1;
	if ((*at | 0x20) == 'e') {
		at += 1 + (at[1] == '-' || at[1] == '+');
		if (!is_digit(*at))
			return fail(scan, at, "a digit");
		at = read_digits(at, &digits);
		token->decimals = -1;
	}
	token->length = at - token->text;
	return at;
}

/* Python's json module and printf() have words for what is no number. */
static const char *read_word(struct scan *scan, const char *at, struct token *token)
{
	static const struct {
		const char *text;
		enum token_type type;
	} words[] = {
		{ "true", TOKEN_TRUE },	       { "false", TOKEN_FALSE },
		{ "null", TOKEN_ABSENT },      { "NaN", TOKEN_ABSENT },
		{ "Infinity", TOKEN_ABSENT },  { "-Infinity", TOKEN_ABSENT },
		{ "-nan(ind)", TOKEN_ABSENT }, { "-nan", TOKEN_ABSENT },
		{ "nan", TOKEN_ABSENT },       { "inf", TOKEN_ABSENT },
		{ "-inf", TOKEN_ABSENT },
	};
	for (size_t i = 0; i < ARRAY_SIZE(words); i++) {
		size_t same = 0;
		while (words[i].text[same] && words[i].text[same] == at[same])
			same++;
		if (!words[i].text[same]) {
			*token = (struct token){ at, same, words[i].type };
			return at + same;
		}
		if (!at[same])
			return fail(scan, at + same, "a value");
	}
	return fail(scan, at, "a value");
}

static const char *read_container(struct scan *scan, const char *at, int depth);

INLINE const char *read_value(struct scan *scan, const char *at, struct token *token, int depth)
{
	if (*at == '"')
		return read_string(scan, at, token);
	if (is_digit(*at) || (*at == '-' && is_digit(at[1])))
		return read_number(scan, at, token);
	if (*at != '{' && *at != '[')
		return read_word(scan, at, token);
	const char *end = read_container(scan, at, depth + 1);
	*token = (struct token){ at, end ? end - at : 0, *at == '{' ? TOKEN_OBJECT : TOKEN_ARRAY };
	return end;
}

/* Returns the place of the value. */
INLINE const char *read_key(struct scan *scan, const char *at, struct token *key)
{
	if (*at != '"')
		return fail(scan, at, "a key in quotes");
	if (!(at = read_string(scan, at, key)))
		return NULL;
	at = past_space(at);
	return *at == ':' ? past_space(at + 1) : fail(scan, at, "\":\"");
}

/* Returns the place of the next item, or of @closer. */
INLINE const char *read_separator(struct scan *scan, const char *at, char closer)
{
	at = past_space(at);
	if (*at == ',')
		return past_space(at + 1);
	return *at == closer ? at
			     : fail(scan, at, closer == '}' ? "\",\" or \"}\"" : "\",\" or \"]\"");
}

static const char *read_container(struct scan *scan, const char *at, int depth)
{
	if (depth > SCAN_MAX_DEPTH) {
		fail(scan, at, "at most " QUOTE_VALUE(SCAN_MAX_DEPTH) " levels of nesting");
		scan->past_limit = true;
		return NULL;
	}
	char closer = *at == '{' ? '}' : ']';
	for (at = past_space(at + 1); *at != closer;) {
		struct token ignored;
		if ((closer == '}' && !(at = read_key(scan, at, &ignored))) ||
		    !(at = read_value(scan, at, &ignored, depth)) ||
		    !(at = read_separator(scan, at, closer)))
			return NULL;
	}
	return at + 1;
}

bool scan_value(struct scan *scan, struct token *token)
{
	const char *end = read_value(scan, scan->at, token, 0);
	if (end)
		scan->at = end;
	return end;
}

INLINE size_t find_key(struct scan_keys keys, const struct token *key)
{
	if (key->length - 1 >= sizeof(uint64_t))
		return keys.count;
	uint64_t word = load_word(key->text) & (UINT64_MAX >> (64 - 8 * key->length));
	size_t index = 0;
	while (index < keys.count && load_word(keys.names[index]) != word)
		index++;
	return index;
}

bool scan_object(struct scan *scan, struct scan_keys keys, struct token *tokens, uint32_t *found)
{
	uint32_t bits = 0;
	const char *at = past_space(scan->at + 1);
	while (*at != '}') {
		struct token key;
		if (!(at = read_key(scan, at, &key)))
			return false;
		size_t index = find_key(keys, &key);
		bits |= (uint32_t)(index < keys.count) << index;
		if (!(at = read_value(scan, at, index < keys.count ? &tokens[index] : &key, 1)) ||
		    !(at = read_separator(scan, at, '}')))
			return false;
	}
	scan->at = at + 1;
	*found = bits;
	return true;
}

bool scan_next_member(struct scan *scan, struct token *key, struct token *value)
{
	const char *at = past_space(scan->at);
	if (*at == '}' || *(at = past_space(at + 1)) == '}' || !(at = read_key(scan, at, key)))
		return false;
	scan->at = at;
	return scan_value(scan, value);
}
