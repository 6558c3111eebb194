/*
 * Fetches a file from a board, compressed on the way where that is faster. After an ERROR_LINK,
 * running the same download again goes on where it stopped.
 */
#pragma once

#include "io/output.h"
#include "remote/lease.h"

struct download {
	const char *path;  /* on the board; absolute */
	const char *title; /* for the progress line */
	uint64_t size;
	struct output *output;
	uint64_t done;
};

MUST_CHECK struct error *download_run(struct lease *lease, struct download *download);

/* The size of a file on the board; 0 if there is none. */
MUST_CHECK struct error *download_size(struct lease *lease, const char *path, uint64_t *size);
