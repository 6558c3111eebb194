/*
 * What the user's OpenSSH configuration says about one host: its files, Include, Host and Match.
 * libssh has a reader too, but it turns ProxyJump into an ssh process, ignores negated patterns and
 * most options, and fails on newer Match lines.
 */
#pragma once

#include "base/arena.h"
#include "remote/openssh_options.h"
#include "remote/openssh_tokens.h"

struct ssh_query {
	const char *file; /* NULL: the user's and then the system's. "none": no file */
	const char *host; /* as typed */
	const char *user; /* this and the port win over the files, unless they are NULL and 0 */
	int port;
	bool runs_nothing; /* every Match exec is taken to fail */
};

MUST_CHECK struct error *openssh_config_read(const struct ssh_query *query,
					     struct ssh_options *options);

/* Where the query leads under the @options found so far. */
MUST_CHECK struct error *openssh_config_resolve(const struct ssh_query *query,
						const struct ssh_options *options,
						struct arena *arena, struct ssh_tokens *tokens);
