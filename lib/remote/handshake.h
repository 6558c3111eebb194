/* From a host name to a logged-in libssh session. Ctrl-C and the timeout end every step. */
#pragma once

#include "remote/route.h"

#include <libssh/libssh.h>

/* Connects a TCP socket to the hop, trying each of its addresses. */
MUST_CHECK struct error *handshake_dial(const struct hop *hop, int64_t timeout_ns, int *socket);

/*
 * Agrees on keys over a copy of @socket, checks the host key, and only then logs in. A server that
 * hangs up before the keys are agreed gives an ERROR_BUSY.
 */
MUST_CHECK struct error *handshake_log_in(struct hop *hop,
					  const struct strlist *host_key_algorithms, int socket,
					  int64_t timeout_ns, ssh_session *session);
