/* What a workload wrote to stderr: it is kept with the result, and what matters in it is shown. */
#pragma once

#include "run/pass.h"

/* Adds what the job said to the run's, without secrets, unless an earlier pass said the same. */
void stderr_keep(struct run *run, const struct job *job);

/*
 * For a pass that succeeded. Flags its first complaint, and fails if the loader went on without a
 * library that was to be preloaded: then something else was measured than was asked for.
 */
MUST_CHECK struct error *stderr_review(const struct pass *pass);

/* Makes an attachment of the run's, unless that is empty. */
MUST_CHECK struct error *stderr_attach(struct run *run);
