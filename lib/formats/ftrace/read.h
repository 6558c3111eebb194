/* Reading a kernel trace in any of its layouts. */
#pragma once

#include "io/input.h"
#include "model/sched.h"

bool sched_sniff(const char *head, size_t length);

/* Fails unless the trace has scheduler or GPU events. */
MUST_CHECK struct error *sched_read(struct input *input, struct sched_trace **out);
