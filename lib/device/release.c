#include "device/release.h"

#include "base/text.h"

#include <ctype.h>

/* The last line that gives a value wins. @find_value returns where the value starts in what
 * follows the name, or NULL, and may cut its end. */
static char *last_value(const struct findings *findings, const char *key, const char *name,
			char *(*find_value)(char *rest))
{
	char *last = NULL;
	FOR_EACH_FINDING(line, findings, key) {
		if (!text_after(line->value, name))
			continue;
		AUTO_FREE char *rest = xstrdup(line->value + strlen(name));
		char *value = find_value(rest);
		if (value && *(value = finding_unquote(value))) {
			free(last);
			last = xstrdup(value);
		}
	}
	return last;
}

/* NAME=value */
static char *after_equals(char *rest)
{
	rest += strspn(rest, " \t");
	return *rest == '=' ? rest + 1 : NULL;
}

/* "name = value # remark", or with "|" */
static char *after_spaced_sign(char *rest)
{
	char *sign = rest + strspn(rest, " \t");
	if (sign == rest || (*sign != '=' && *sign != '|') || !isblank((unsigned char)sign[1]))
		return NULL;
	*strchrnul(sign, '#') = '\0';
	return sign + 1;
}

char *release_value(const struct findings *findings, const char *key, const char *name)
{
	return last_value(findings, key, name, after_equals);
}

char *firmware_value(const struct findings *findings, const char *key, const char *name)
{
	return last_value(findings, key, name, after_spaced_sign);
}
