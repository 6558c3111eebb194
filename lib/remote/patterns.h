/* OpenSSH's patterns: * and ? are wildcards, and one that starts with ! excludes what it matches.
 */
#pragma once

#include "base/strlist.h"

/* Case does not matter. */
bool patterns_match(const struct strlist *patterns, const char *name);

/* The same for patterns between commas. */
bool pattern_list_matches(const char *list, const char *name);
