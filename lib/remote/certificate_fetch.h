/*
 * libssh never asks a server for its certificate. So we do, as ssh-keyscan would, on a connection
 * that is dropped after the server's first reply. What comes proves nothing by itself: it counts
 * only once the real session has shown that the server holds the certified key.
 */
#pragma once

#include "base/error.h"
#include "base/strlist.h"
#include "remote/public_key.h"

/*
 * Fills in @certificate if that is what the server shows to a client which offers these host key
 * @algorithms. A server that hangs up gives an ERROR_BUSY, and a silent one an ERROR_LINK.
 */
MUST_CHECK struct error *certificate_fetch(int socket, int64_t timeout_ns,
					   const struct strlist *algorithms,
					   struct public_key *certificate);
