/*
 * Puts a file on a board, through `cat`, which needs no SFTP. The file appears whole or not at all.
 * One that is there already is kept only if its SHA-256 matches. After an ERROR_LINK, running the
 * same upload again goes on where it stopped.
 */
#pragma once

#include "remote/lease.h"
#include "remote/payload.h"

#define UPLOAD_SPARE_BYTES (10 << 20)

struct upload {
	struct payload *payload;
	const char *path; /* on the board */
	bool force;	  /* send it even if it is there */
	bool is_quiet;	  /* small, and ours: it gets no progress line */

	/* The board sees the very file that we read: a shared disk. It must not be deleted. */
	bool is_original;

	unsigned id, lanes; /* no lanes until there is something to send */
	uint64_t arrived;
};

MUST_CHECK struct error *upload_run(struct lease *lease, struct upload *upload);
