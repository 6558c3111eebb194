/*
 * A logged-in SSH session, served by a thread of its own that copies between its channels and
 * local sockets. A remote command thus looks like a local one, a forwarded port like a socket on
 * which the next session can run, and the link is watched even while nobody waits on it: when
 * nothing at all has come in for the timeout, keepalives unanswered, every stream ends in an
 * ERROR_LINK.
 */
#pragma once

#include "remote/process.h"

#include <libssh/libssh.h>
#include <stdbool.h>

struct ssh_link;

/* Takes the session over. */
struct ssh_link *link_create(ssh_session session, int64_t timeout_ns);
void link_destroy(struct ssh_link *link);

struct stream_request {
	const char *command; /* or else: */
	const char *host;
	int port;
	int64_t heartbeat_ns; /* if not 0: a newline is sent this often */
};

/* Returns at once. If the request is refused, the sockets end and link_finish() says why. */
MUST_CHECK struct error *link_open(struct ssh_link *link, const struct stream_request *request,
				   struct process *process);

/* Closes the sockets and ends the stream. @status, unless NULL, gets a command's exit status. */
MUST_CHECK struct error *link_finish(struct ssh_link *link, struct process *process, int *status);

/* The least time a channel took to open, and the window that the server grants one. */
void link_describe(struct ssh_link *link, int64_t *round_trip_ns, size_t *window_bytes);
