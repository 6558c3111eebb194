/* A tracer's background thread: it writes, samples, and frees the rings of ended threads. */
#pragma once

#include "onboard/tracer/state.h"

/* Opens the file, if there is one, and sets tracer->writer. Both need bpt_lock(). */
int bpt_writer_start(struct bpt_tracer *tracer, bool child);
/* In a forked child, where the thread does not exist. */
void bpt_writer_forget(struct bpt_tracer *tracer);
