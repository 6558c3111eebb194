/*
 * Is this the board it claims to be? Keys are kept in OpenSSH's known_hosts files, under the hop's
 * key name. libssh's own check cannot file a key under a name of our choosing, and ignores
 * @revoked lines.
 */
#pragma once

#include "remote/route.h"

#include <libssh/libssh.h>

/* The host key algorithms to offer, with those of the keys on file first. The caller frees it. */
char *host_keys_algorithms(const struct hop *hop);

/* Applies the hop's policy to the key that the server has just shown. */
MUST_CHECK struct error *host_keys_verify(const struct hop *hop, ssh_session session);
