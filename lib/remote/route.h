/*
 * The way to a board: the logins one after another, each through the one before, as worked out
 * from our configuration and the user's OpenSSH one. Ours wins where both speak.
 */
#pragma once

#include "config/config.h"

#define ROUTE_MAX_HOPS 8

struct hop {
	const struct login_config *login;
	const char *host, *user;
	int port;
	const char *label;		  /* user@host:port */
	const char *key_name;		  /* what its host key is filed under */
	struct strlist known_hosts_files; /* a new key goes to the first */
	struct strlist identity_files;	  /* from the OpenSSH configuration */
	bool identities_only;
	const char *proxy_command; /* first hop only */
	bool is_target;
	/* What was typed at a prompt, so that a reconnect need not ask again. */
	char *typed_password, *typed_passphrase;
	bool has_logged_in;
};

struct ssh_route {
	struct hop hops[ROUTE_MAX_HOPS];
	size_t count;
	struct arena arena;
};

/* @route starts zeroed. @tunnel may be NULL. */
MUST_CHECK struct error *route_plan(struct ssh_route *route, const struct login_config *login,
				    const struct tunnel_config *tunnel);
void route_deinit(struct ssh_route *route);
