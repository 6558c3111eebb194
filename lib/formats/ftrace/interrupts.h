/*
 * From the entries and exits of interrupt handlers to the stretches that each had a CPU. Handlers
 * nest, and the innermost has the CPU. One whose exit is missing is left out, with those inside it.
 */
#pragma once

#include "model/sched.h"

#define HANDLER_MAX_DEPTH 4

/* Which pair of events tells of a handler. */
enum handler_kind {
	HANDLER_LINE,	/* irq_handler_entry: a device's, and on Arm the timer's too */
	HANDLER_SOFT,	/* softirq_entry */
	HANDLER_VECTOR, /* the processor's own: local_timer_entry on x86, ipi_entry on Arm */
};

/* "local_timer" if the first @length bytes of an event's name are that of a vector; else NULL. */
const char *interrupt_vector_name(const char *name, size_t length);

/* The index among the tasks of @trace that stands for a handler; it is added if it is new. */
uint32_t interrupt_named(struct sched_trace *trace, enum handler_kind kind, const char *name,
			 size_t length);
uint32_t interrupt_soft(struct sched_trace *trace, uint32_t number);

/* Those of one CPU. A zeroed struct is empty. */
struct handlers {
	struct column stretches; /* struct sched_interrupt */
	size_t count;
	size_t whole_count; /* without those of a handler that is still open */
	struct open_handler {
		uint32_t task;
		uint8_t kind;
		bool resumed;
	} open[HANDLER_MAX_DEPTH];
	size_t depth;
	int64_t since_ns; /* of the last entry or exit */
};

MUST_CHECK struct error *handlers_enter(struct handlers *handlers, enum handler_kind kind,
					uint32_t task, int64_t ns);
MUST_CHECK struct error *handlers_exit(struct handlers *handlers, enum handler_kind kind,
				       int64_t ns);

/* No exit will come for those that are open. */
static inline void handlers_abandon(struct handlers *handlers)
{
	handlers->count = handlers->whole_count;
	handlers->depth = 0;
}
