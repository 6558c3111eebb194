/*
 * An ssh-agent. libssh would offer all its keys, and only as the agent has them. So it is given a
 * stand-in, which shows the one key or certificate that we choose and has the real agent sign.
 */
#pragma once

#include "base/error.h"
#include "remote/public_key.h"

struct ssh_agent;

/* Lists its keys, and makes it the agent of @session. */
MUST_CHECK struct error *agent_connect(const char *socket_path, ssh_session session,
				       struct ssh_agent **out);
void agent_destroy(struct ssh_agent *agent);

const struct public_keys *agent_keys(const struct ssh_agent *agent);

/* The key of the agent that can sign for @key, or NULL. @agent may be NULL. */
const struct public_key *agent_find_signer(const struct ssh_agent *agent,
					   const struct public_key *key);

/* Offers @key, for which it must have a signer. Returns an SSH_AUTH_ code. */
int agent_log_in(struct ssh_agent *agent, const struct public_key *key);
