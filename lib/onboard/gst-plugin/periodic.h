/* What is recorded each period. It runs on the tracer's thread, so it needs no main loop. */
#pragma once

#include <stdint.h>

/* Does what is due. A tracer's first period starts with the first call after it was turned on. */
void periodic_poll(void);

/* Ends every period now, so that the last is not lost. */
void periodic_finish(void);

/* Ends the period now, and begins another. Returns the time. */
int64_t periodic_cut(void);
