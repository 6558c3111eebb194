/*
 * Results get attached to bugs, so they hold no secret that we can recognise: the value of a
 * variable with a name like API_TOKEN, or the password in a URL. docs/results.md lists the names.
 */
#pragma once

#include "base/strlist.h"

#define SECRET_MASK "***"

/* Whether the name in "NAME=value" marks a secret. */
bool secret_is_assigned(const char *assignment);

/* A copy of one "NAME=value", whose value is literal. */
NEVER_NULL char *secrets_mask_variable(const char *assignment);

/*
 * A copy of a shell line, or of what a program said. The secrets among the variables @env, which
 * may be NULL, are also masked where they stand without their names.
 */
NEVER_NULL char *secrets_mask(const char *text, const struct strlist *env);

/* Adds those that a shell line, which may be NULL, spells out, as variables for secrets_mask(). */
void secrets_list(const char *line, struct strlist *secrets);
