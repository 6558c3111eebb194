#include "remote/patterns.h"

#include "base/strbuf.h"

#include <fnmatch.h>

static bool pattern_matches(const char *pattern, const char *name)
{
	STRBUF(glob);
	for (const char *at = pattern; *at; at++) {
		if (*at == '[' || *at == '\\')
			strbuf_addc(&glob, '\\');
		strbuf_addc(&glob, *at);
	}
	return !fnmatch(strbuf_text(&glob), name, FNM_CASEFOLD);
}

bool patterns_match(const struct strlist *patterns, const char *name)
{
	bool found = false;
	for (size_t i = 0; i < patterns->count; i++) {
		bool negated = *patterns->items[i] == '!';
		if (!pattern_matches(patterns->items[i] + negated, name))
			continue;
		if (negated)
			return false;
		found = true;
	}
	return found;
}

bool pattern_list_matches(const char *list, const char *name)
{
	STRLIST(patterns);
	strlist_split(&patterns, list, ",");
	return patterns_match(&patterns, name);
}
