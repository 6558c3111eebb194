/* Running work on all cores. */
#pragma once

#include <stddef.h>

/* How many processors this process may use, or BOARDPROF_THREADS; at least 1. */
unsigned parallel_cores(void);

/*
 * Calls @task once for each index below @count, on up to parallel_cores() threads, of which the
 * caller's is one, and returns when all are done. Indexes are handed out in rising order.
 */
void parallel_for(size_t count, void (*task)(void *context, size_t index), void *context);
