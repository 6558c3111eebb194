/* A user's filter on names: a regular expression in RE2's syntax, unanchored, run by PCRE2. */
#pragma once

#include "base/error.h"

#include <stdbool.h>

struct pattern;

MUST_CHECK struct error *pattern_compile(const char *text, struct pattern **out);
void pattern_destroy(struct pattern *pattern);
DEFINE_AUTO(pattern)

/* A NULL pattern matches everything. Fails if matching takes too many steps. Not thread-safe. */
MUST_CHECK struct error *pattern_match(struct pattern *pattern, const char *name, bool *matches);
