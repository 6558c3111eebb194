/*
 * Whether the drivers and libraries that a side's variables name are on the board. Loaders pass
 * over a path that is not there and take the system's copy, so a slip would compare A with A.
 */
#pragma once

#include "run/runner.h"

struct library_faults {
	struct strlist fatal;
	struct strlist doubtful; /* a part of a list that all of a board's sides share */
	size_t checked;		 /* variables */
};

#define LIBRARY_FAULTS(name) CLEANUP(library_faults_deinit) struct library_faults name = { 0 }
void library_faults_deinit(struct library_faults *faults);

/* Looks at the side's env, and at the variables that its own line sets before it does anything. */
MUST_CHECK struct error *libraries_inspect(const struct side *side, const struct runner *runner,
					   struct library_faults *faults);

/* Fails at a fatal fault, and warns of the others the first time. */
MUST_CHECK struct error *libraries_require(struct side *side, const struct runner *runner);
