/* The algorithms that a hop may use: ours, as changed by Ciphers and its like, and by allowSha1. */
#pragma once

#include "remote/route.h"

/*
 * Adds them in order of preference, for @keyword from OPTION_KEX_ALGORITHMS to
 * OPTION_CA_ALGORITHMS. A line that leaves none is an error.
 */
MUST_CHECK struct error *algorithms_choose(const struct hop *hop, enum ssh_keyword keyword,
					   struct strlist *names);

/* Adds which lines have a say to @err. */
MUST_CHECK struct error *algorithms_explain(const struct hop *hop, struct error *err);
