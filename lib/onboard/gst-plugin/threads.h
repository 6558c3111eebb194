/*
 * The threads of the process: their names, their CPU time, and whose workers they are. A thread
 * inherits the name of the one that starts it. So a new thread with a streaming thread's name was
 * started by the element that was at work there.
 */
#pragma once

#include <stdint.h>

/* Offers the calling thread's full name, which is used for as long as the kernel's is its start. */
void threads_name_this(const char *name);

/*
 * Around a call in which an element may start workers. Those that the calling thread has started
 * since it last looked belong to the element @owner_id, or to nobody if that is 0.
 */
void threads_begin_watch(uint32_t owner_id);
void threads_end_watch(uint32_t owner_id);

/* Records what happened since it was last called. With a @span_ns of 0, it only takes note. */
void threads_sample(int64_t now_ns, int64_t span_ns);
