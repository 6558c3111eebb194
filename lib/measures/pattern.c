#include "measures/pattern.h"

#include "base/text.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

/* PCRE2 backtracks, where RE2 does not. A sound pattern needs some hundred steps for a name. */
#define MATCH_LIMIT 1000000

struct pattern {
	pcre2_code *code;
	pcre2_match_data *match;
	pcre2_match_context *limits;
};

static struct error *pattern_error(int code)
{
	PCRE2_UCHAR message[256] = "";
	pcre2_get_error_message(code, message, sizeof(message));
	return error_new("%s", (const char *)message);
}

struct error *pattern_compile(const char *text, struct pattern **out)
{
	AUTO(pattern) *pattern = xcalloc(1, sizeof(*pattern));
	int code;
	PCRE2_SIZE offset;
	pattern->code = pcre2_compile((PCRE2_SPTR)text, PCRE2_ZERO_TERMINATED,
				      PCRE2_UTF | PCRE2_MATCH_INVALID_UTF | PCRE2_DOLLAR_ENDONLY,
				      &code, &offset, NULL);
	if (!pattern->code)
		return error_prefix(pattern_error(code), "bad regular expression%s",
				    *text == '*' ? " (write .* for any text)" : "");
	pattern->match = pcre2_match_data_create(1, NULL);
	pattern->limits = pcre2_match_context_create(NULL);
	if (!pattern->match || !pattern->limits)
		return error_new("out of memory");
	pcre2_set_match_limit(pattern->limits, MATCH_LIMIT);
	*out = TAKE(pattern);
	return NULL;
}

void pattern_destroy(struct pattern *pattern)
{
	if (!pattern)
		return;
	pcre2_match_context_free(pattern->limits);
	pcre2_match_data_free(pattern->match);
	pcre2_code_free(pattern->code);
	free(pattern);
}

struct error *pattern_match(struct pattern *pattern, const char *name, bool *matches)
{
	int result = !pattern ? 0
			      : pcre2_match(pattern->code, (PCRE2_SPTR)name, PCRE2_ZERO_TERMINATED,
					    0, 0, pattern->match, pattern->limits);
	*matches = result >= 0;
	if (*matches || result == PCRE2_ERROR_NOMATCH)
		return NULL;
	return error_prefix(pattern_error(result),
			    "the regular expression is too costly on \"%s\"; simplify it", name);
}
