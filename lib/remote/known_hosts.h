/*
 * OpenSSH's known_hosts files (sshd(8)). libssh's reader cannot file a key under a name of our
 * choosing, and knows neither negated patterns nor the two markers.
 */
#pragma once

#include "base/error.h"
#include "remote/public_key.h"

#include <stdio.h>

enum known_as {
	KNOWN_AS_HOST,
	KNOWN_AS_AUTHORITY, /* @cert-authority */
	KNOWN_AS_REVOKED,   /* @revoked */
};

struct known_key {
	enum known_as kind;
	struct public_key key;
	const char *file;
	int line;
};

/* The lines that are about one name. */
struct known_hosts {
	const char *name;
	struct known_key *keys;
	size_t count;
};

#define KNOWN_HOSTS(variable, host_name)                                                           \
	CLEANUP(known_hosts_deinit) struct known_hosts variable = { host_name }
void known_hosts_deinit(struct known_hosts *known);

/* As in ssh, a missing file and a line that cannot be read say nothing. @file must outlive it. */
void known_hosts_read(struct known_hosts *known, const char *file);
void known_hosts_read_stream(struct known_hosts *known, FILE *stream, const char *file);

/* The first line of that kind, with the key @plain unless that is NULL. */
const struct known_key *known_hosts_find(const struct known_hosts *known, enum known_as kind,
					 const struct wire *plain);

/* Adds a line to @file. */
MUST_CHECK struct error *known_hosts_record(const char *file, const char *name, bool hash_name,
					    const struct public_key *key);
