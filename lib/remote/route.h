/*
 * The way to a board: the logins one after another, each through the one before, as worked out
 * from our configuration and the user's OpenSSH one. Ours wins where both speak.
 */
#pragma once

#include "config/config.h"
#include "remote/openssh_options.h"
#include "remote/openssh_tokens.h"
#include "remote/public_key.h"

#define ROUTE_MAX_HOPS 8

struct hop {
	const struct login_config *login;
	struct ssh_options options;
	struct ssh_tokens address;
	const char *label;	   /* user@host:port */
	const char *proxy_command; /* first hop only */
	bool is_direct;		   /* we dial it ourselves */
	bool is_target;

	/* How it is known: */
	const char *key_name;	       /* what its host key is filed under */
	const char *portless_key_name; /* tried next; NULL if there is no other */
	const char *certified_name;    /* what its certificate must name */
	struct strlist known_hosts_files;
	const char *new_keys_file, *revoked_keys_file; /* may be NULL */
	struct public_key certificate; /* that it showed before this login; may be empty */

	/* How we are: */
	struct strlist identity_files, certificate_files; /* besides the login's own key */
	const char *agent_socket;			  /* may be NULL */

	/* What was typed at a prompt, so that a reconnect need not ask again. */
	char *typed_password, *typed_passphrase;
	bool has_logged_in;
};

struct ssh_route {
	struct hop hops[ROUTE_MAX_HOPS];
	size_t count;
	struct arena arena;
	bool runs_nothing; /* while it is planned; see struct ssh_query */
};

/* @route starts zeroed. @tunnel may be NULL. */
MUST_CHECK struct error *route_plan(struct ssh_route *route, const struct login_config *login,
				    const struct tunnel_config *tunnel);
void route_deinit(struct ssh_route *route);

/* The name under which ssh files a host's key. The caller frees it. */
char *route_key_name(const char *host, int port);

/* Nobody may be there when a reconnect is refused, and what has worked once is not in doubt. */
static inline bool hop_may_ask(const struct hop *hop)
{
	return !hop->has_logged_in && !option_is_on(&hop->options, OPTION_BATCH_MODE);
}
