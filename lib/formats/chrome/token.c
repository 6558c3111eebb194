/* What the tokens of scan.c mean. */
#include "formats/chrome/scan.h"

#include "base/text.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>

#define MAX_NUMBER_BYTES 400
#define REPLACEMENT 0xfffd

bool token_is(const struct token *token, const char *text)
{
	return token->type == TOKEN_STRING && token->length == strlen(text) &&
	       !memcmp(token->text, text, token->length);
}

struct token token_member(const struct token *object, const char *wanted)
{
	struct scan scan = { object->text };
	struct token key, value;
	while (object->type == TOKEN_OBJECT && scan_next_member(&scan, &key, &value)) {
		if (token_is(&key, wanted))
			return value;
	}
	return (struct token){ 0 };
}

/* Reads \uXXXX. The string's closing quote stops it. */
static bool read_unit(const char *at, uint32_t *unit)
{
	if (at[0] != '\\' || at[1] != 'u')
		return false;
	char hex[5] = { 0 };
	for (int i = 0; i < 4; i++) {
		if (!isxdigit((unsigned char)(hex[i] = at[2 + i])))
			return false;
	}
	*unit = strtoul(hex, NULL, 16);
	return true;
}

/* An escape that JSON lacks, as in a Windows path, stays. */
size_t token_add_escape(struct strbuf *buf, const char *at)
{
	static const char letters[] = "\"\\/bfnrt", meanings[] = "\"\\/\b\f\n\r\t";
	uint32_t code, low;
	if (!read_unit(at, &code)) {
		const char *letter = strchr(letters, at[1]);
		strbuf_addc(buf, letter ? meanings[letter - letters] : '\\');
		return letter ? 2 : 1;
	}
	if (code >> 10 == 0x36 && read_unit(at + 6, &low) && low >> 10 == 0x37) {
		strbuf_add_utf8(buf, 0x10000 + ((code & 0x3ff) << 10 | (low & 0x3ff)));
		return 12;
	}
	strbuf_add_utf8(buf, !code || code >> 11 == 0x1b ? REPLACEMENT : code);
	return 6;
}

void token_add_text(struct strbuf *buf, const struct token *token)
{
	if (token->type == TOKEN_ABSENT)
		return;
	for (size_t i = 0; i < token->length;) {
		if (token->type == TOKEN_STRING && token->text[i] == '\\')
			i += token_add_escape(buf, token->text + i);
		else
			strbuf_addc(buf, token->text[i++]);
	}
}

/* Whatever follows a token stops the C library's readers of numbers. */
static bool may_be_number(const struct token *token)
{
	return (token->type == TOKEN_NUMBER || token->type == TOKEN_STRING) && token->length &&
	       token->length <= MAX_NUMBER_BYTES;
}

static bool to_long_double(const struct token *token, long double *value)
{
	if (!may_be_number(token))
		return false;
	char *end;
	*value = strtold(token->text, &end);
	return end == token->text + token->length && isfinite((double)*value);
}

static bool is_short_number(const struct token *token, int most_decimals)
{
	return token->type == TOKEN_NUMBER && token->decimals >= 0 &&
	       token->decimals <= most_decimals && *token->text != '-';
}

bool token_to_double(const struct token *token, double *value)
{
	if (is_short_number(token, 0)) {
		*value = (double)token->digits;
		return true;
	}
	if (!may_be_number(token))
		return false;
	char *end;
	*value = strtod(token->text, &end);
	return end == token->text + token->length && isfinite(*value);
}

bool token_to_integer(const struct token *token, uint64_t *value)
{
	if (is_short_number(token, 0)) {
		*value = token->digits;
		return true;
	}
	if (!may_be_number(token))
		return false;
	char *end;
	errno = 0;
	*value = strtoull(token->text, &end, 10);
	if (token->type == TOKEN_NUMBER && *end == '.') /* pandas writes 7 as 7.0 */
		end += 1 + strspn(end + 1, "0");
	return !errno && end == token->text + token->length;
}

static bool round_thousandths(long double number, int64_t limit, int64_t *value)
{
	if (fabsl(number * 1000) >= (long double)limit)
		return false;
	*value = llroundl(number * 1000);
	return true;
}

bool token_to_thousandths(const struct token *token, int64_t limit, int64_t *value)
{
	static const int scales[] = { 1000, 100, 10, 1 };
	if (is_short_number(token, 3))
		return !__builtin_mul_overflow(token->digits, scales[token->decimals], value) &&
		       *value <= limit;
	long double number;
	return to_long_double(token, &number) && round_thousandths(number, limit, value);
}

bool token_sum_to_thousandths(const struct token *a, const struct token *b, int64_t limit,
			      int64_t *value)
{
	long double first, second;
	return to_long_double(a, &first) && to_long_double(b, &second) &&
	       round_thousandths(first + second, limit, value);
}
