/*
 * The products of a build, as a side's [[files]]. Each build has a folder of its own in the work
 * directory, so that none can be taken for another. [[files]] is a link, which is turned to the
 * side's before each run: thus all sides run the same lines with the same variables. What -send
 * gives is linked into each folder, except where the build has a file of that name.
 */
#pragma once

#include "run/side.h"

/* The SHA-256 of the names, modes and contents in @dir, which must hold a file and be sendable. */
MUST_CHECK struct error *products_digest(const char *dir, char hex[65]);

/* On the board, once that has been leased. The caller frees it. */
char *products_link(const struct testbed *testbed);

/* One try. Uploads them unless they are there, and does nothing for a side that has none. */
MUST_CHECK struct error *products_provide(const struct side *side);
