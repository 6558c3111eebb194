/* Stores JSON values in the fields that keys.h names, checking each. */
#pragma once

#include "base/text.h"
#include "config/document.h"
#include "config/keys.h"

/* Where a value stands, for messages. */
struct place {
	struct config *config;
	const char *file; /* NULL for a flag */
	int line;
	const char *key_path; /* "Profile.sshConfig.port" */
};

struct place place_of_member(const struct place *object, const struct member *member);
MUST_CHECK struct error *place_error(const struct place *place, const char *expected,
				     struct json_object *found);

/* Stores @value, which stands at @place, in the @key field of @owner. */
MUST_CHECK struct error *value_store(const struct place *place, const struct key *key, void *owner,
				     struct json_object *value);

/* Warns if an earlier one of @members has the name of @member. */
void member_warn_if_repeated(const struct place *place, const struct member *members,
			     const struct member *member,
			     int (*compare)(const char *, const char *));

/* Warns of an unknown key, if @near found a known one like it. */
void member_warn_if_misspelt(const struct place *place, const struct suggestion *near);
