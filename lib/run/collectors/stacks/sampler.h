/*
 * What samples stacks on a board: the meter, or where that cannot run, the board's own perf. Either
 * wraps the workload, and leaves two files in the lease's work directory: a perf.data, and an
 * answer with the keys of onboard/meter/sampler.h.
 */
#pragma once

#include "run/run.h"

#define SAMPLER_RECORDING "stacks.data"
#define SAMPLER_ANSWER "stacks.answer"

/* Sets the testbed's @sampler. The error names the setting or the package that would help. */
MUST_CHECK struct error *sampler_choose(struct testbed *testbed);

/* Adds to @remark what the chosen one cannot record, and what would help. */
void sampler_list_gaps(const struct testbed *testbed, struct strbuf *remark);

/* Chooses, and adds to the run's wrapper. */
MUST_CHECK struct error *sampler_wrap(struct run *run);

/* Removes the files from the board, which might else write them out during the judged pass. */
MUST_CHECK struct error *sampler_tidy(struct lease *lease);

/* An error if @answer says that nothing was sampled. */
MUST_CHECK struct error *sampler_check_answer(const struct strbuf *answer);
