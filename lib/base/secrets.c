#include "base/secrets.h"

#include "base/shell.h"
#include "base/text.h"

#include <ctype.h>

/* A shorter value, such as the 1 of USE_TOKEN=1, would be found all over. */
#define SHORTEST_BARE_SECRET 6

/* These mark a secret where a word of the name ends in them, in either case. */
static const char *const sure_endings[] = {
	"TOKEN",  "SECRET",	"SECRETS",     "PASSWORD", "PASSWD",	    "PASSPHRASE",
	"APIKEY", "CREDENTIAL", "CREDENTIALS", "COOKIE",   "AUTHORIZATION", "SSHPASS",
};

/* These only as its last word; and alone, only in capitals, as pass=2 is an encoder's setting. */
static const char *const last_words[] = { "_KEY", "_PASS", "_PWD", "_AUTH", "_PAT" };

static bool marks_secret(const char *start, size_t length)
{
	AUTO_FREE char *name = xasprintf("_%.*s", (int)length, start);
	for (size_t i = 0; i < ARRAY_SIZE(sure_endings); i++) {
		for (const char *at = name; (at = strcasestr(at, sure_endings[i])); at++)
			if (!isalpha((unsigned char)at[strlen(sure_endings[i])]))
				return true;
	}
	const char *last = strrchr(name, '_');
	for (size_t i = 0; i < ARRAY_SIZE(last_words); i++)
		if (!(last == name ? strcmp : strcasecmp)(last, last_words[i]))
			return strcmp(name, "_PWD") != 0;
	return strcasestr(name, "_API_KEY") || strcasestr(name, "_ACCESS_KEY") ||
	       strcasestr(name, "_PRIVATE_KEY");
}

bool secret_is_assigned(const char *assignment)
{
	size_t length = shell_name_length(assignment);
	return length && assignment[length] == '=' && marks_secret(assignment, length);
}

/* The end of a value in a shell line. @quote is the one that stands before its name, or 0. */
static const char *value_end(const char *at, char quote)
{
	for (char opened = quote; *at && *at != '\n'; at++) {
		bool closes = quote && *at == quote;
		if (*at == '\\' && at[1] && quote != '\'')
			at++;
		else if (quote ? closes && quote == opened && !text_after(at, "'\\''")
			       : strchr(" \t\r;&|<>", *at) != NULL)
			break;
		else if (closes)
			quote = 0;
		else if (!quote && (*at == '\'' || *at == '"'))
			quote = *at;
	}
	return at;
}

/* For "://user:password@host": the length of the password, which starts at *@password; or 0. */
static size_t url_password(const char *at, const char **password)
{
	const char *user = text_after(at, "://");
	const char *host = user ? memrchr(user, '@', strcspn(user, "/ \t\n")) : NULL;
	const char *colon = host ? memchr(user, ':', host - user) : NULL;
	*password = colon ? colon + 1 : NULL;
	return colon ? host - *password : 0;
}

static size_t bare_secret_length(const char *at, const struct strlist *values)
{
	size_t longest = 0;
	for (size_t i = 0; i < values->count; i++)
		if (text_after(at, values->items[i]))
			longest = MAX(longest, strlen(values->items[i]));
	return longest;
}

/* The length of a secret that @text gives away at @at by what stands before it; or 0. */
static size_t named_secret(const char *text, const char *at, const char **secret)
{
	unsigned char before = at > text ? at[-1] : ' ';
	if (isalnum(before) || before == '_' || !secret_is_assigned(at))
		return url_password(at, secret);
	*secret = strchr(at, '=') + 1;
	return value_end(*secret, strchr("'\"", before) ? (char)before : 0) - *secret;
}

void secrets_list(const char *line, struct strlist *secrets)
{
	for (const char *at = text_or(line, ""), *secret; *at; at++) {
		size_t length = named_secret(line, at, &secret);
		size_t quotes =
			length > 1 && strchr("'\"", *secret) && secret[length - 1] == *secret;
		if (length && secret[quotes] != '$')
			strlist_addf(secrets, "SECRET=%.*s", (int)(length - 2 * quotes),
				     secret + quotes);
	}
}

char *secrets_mask(const char *text, const struct strlist *env)
{
	STRLIST(values);
	for (size_t i = 0; env && i < env->count; i++) {
		const char *value = strchr(env->items[i], '=') + 1;
		if (secret_is_assigned(env->items[i]) && strlen(value) >= SHORTEST_BARE_SECRET)
			strlist_add(&values, value);
	}
	STRBUF(masked);
	for (const char *at = text; *at;) {
		const char *secret = at;
		size_t length = bare_secret_length(at, &values);
		if (!length && (length = named_secret(text, at, &secret)))
			length = MAX(length, bare_secret_length(secret, &values));
		if (!length) {
			strbuf_addc(&masked, *at++);
			continue;
		}
		strbuf_add(&masked, at, secret - at);
		strbuf_adds(&masked, SECRET_MASK);
		at = secret + length;
	}
	return strbuf_take(&masked);
}

char *secrets_mask_variable(const char *assignment)
{
	if (!secret_is_assigned(assignment))
		return secrets_mask(assignment, NULL);
	return xasprintf("%.*s=" SECRET_MASK, (int)shell_name_length(assignment), assignment);
}
