/*
 * Proving who we are. What the user configured goes first (the key, then the password), so that an
 * agent full of keys cannot use up the server's patience; asking at the terminal goes last.
 */
#pragma once

#include "remote/route.h"

#include <libssh/libssh.h>

/* A server whose identity @is_in_doubt gets no password. */
MUST_CHECK struct error *auth_log_in(struct hop *hop, ssh_session session, bool is_in_doubt);
