/* A variant's setup and cleanup, around each of its runs. */
#pragma once

#include "run/run.h"

/* Does nothing if the run has been set up, and the board not been reset since. The cleanup is
 * recorded first, so the board runs it by itself if we go away. */
MUST_CHECK struct error *setup_perform(struct run *run);

/* With reconnects. After a failure, setup_flag_leftovers() flags the other sides' runs. */
MUST_CHECK struct error *setup_clean_up(const struct side *side);
void setup_flag_leftovers(struct run *run);
