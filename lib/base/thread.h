/* Threads for work that waits, such as one for each board. For work that computes, see parallel.h.
 */
#pragma once

#include <pthread.h>
#include <stddef.h>

/* Like allocation in mem.h, this cannot fail. */
pthread_t thread_start(void *(*function)(void *), void *argument);

/* Calls @task for each index below @count, all at the same time, and returns when all are done. */
void thread_each(size_t count, void (*task)(void *context, size_t index), void *context);
