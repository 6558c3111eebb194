#include "formats/ftrace/interrupts.h"

#include <string.h>

const char *interrupt_vector_name(const char *name, size_t length)
{
	static const char *const vectors[] = {
		"local_timer",
		"reschedule",
		"call_function",
		"call_function_single",
		"irq_work",
		"ipi",
		"x86_platform_ipi",
		"thermal_apic",
		"error_apic",
		"threshold_apic",
		"deferred_error_apic",
		"spurious_apic",
	};
	for (size_t i = 0; i < ARRAY_SIZE(vectors); i++) {
		if (strlen(vectors[i]) == length && !memcmp(name, vectors[i], length))
			return vectors[i];
	}
	return NULL;
}

/* Their ids go on downwards from those of the other tasks that are no threads. */
static uint32_t intern(struct sched_trace *trace, const char *name, size_t length)
{
	uint32_t id = names_intern(&trace->interrupt_names, name, length);
	uint32_t index = sched_intern_task(trace, -(int32_t)(FIRST_THREAD + id));
	if (!trace->tasks[index].interrupt)
		memcpy(trace->tasks[index].name, name, length);
	return index;
}

/* Only its driver's name tells a timer's line from a device's. */
static enum interrupt_source source_of(enum handler_kind kind, const char *name)
{
	static const char *const timers[] = { "timer", "tick", "twd", "hpet", "clockevent" };
	for (size_t i = 0; i < ARRAY_SIZE(timers); i++) {
		if (strcasestr(name, timers[i]))
			return INTERRUPT_TIMER;
	}
	return kind == HANDLER_VECTOR || !strcmp(name, "IPI") ? INTERRUPT_KERNEL : INTERRUPT_DEVICE;
}

uint32_t interrupt_named(struct sched_trace *trace, enum handler_kind kind, const char *name,
			 size_t length)
{
	uint32_t index = intern(trace, name, strnlen(name, MIN(length, SCHED_LABEL_BYTES - 1)));
	struct sched_task *task = &trace->tasks[index];
	if (!task->interrupt)
		task->interrupt = source_of(kind, task->name);
	return index;
}

uint32_t interrupt_soft(struct sched_trace *trace, uint32_t number)
{
	static const struct softirq {
		const char *name;
		enum interrupt_source source;
	} softirqs[] = {
		{ "softirq HI", INTERRUPT_DEVICE },	 { "softirq TIMER", INTERRUPT_TIMER },
		{ "softirq NET_TX", INTERRUPT_DEVICE },	 { "softirq NET_RX", INTERRUPT_DEVICE },
		{ "softirq BLOCK", INTERRUPT_DEVICE },	 { "softirq IRQ_POLL", INTERRUPT_DEVICE },
		{ "softirq TASKLET", INTERRUPT_DEVICE }, { "softirq SCHED", INTERRUPT_KERNEL },
		{ "softirq HRTIMER", INTERRUPT_TIMER },	 { "softirq RCU", INTERRUPT_KERNEL },
		{ "softirq", INTERRUPT_KERNEL },
	};
	const struct softirq *softirq = &softirqs[MIN(number, ARRAY_SIZE(softirqs) - 1)];
	uint32_t index = intern(trace, softirq->name, strlen(softirq->name));
	trace->tasks[index].interrupt = softirq->source;
	trace->tasks[index].soft = true;
	return index;
}

/* The innermost handler has had the CPU until @ns. Time that goes backwards gives nothing. */
static struct error *advance(struct handlers *handlers, int64_t ns)
{
	if (ns <= handlers->since_ns)
		return NULL;
	if (handlers->depth) {
		struct open_handler *inner = &handlers->open[handlers->depth - 1];
		TRY(column_reserve(&handlers->stretches, handlers->count + 1,
				   sizeof(struct sched_interrupt)));
		((struct sched_interrupt *)handlers->stretches.data)[handlers->count++] =
			(struct sched_interrupt){ handlers->since_ns, ns, inner->task,
						  inner->resumed };
		inner->resumed = true;
	}
	handlers->since_ns = ns;
	return NULL;
}

struct error *handlers_enter(struct handlers *handlers, enum handler_kind kind, uint32_t task,
			     int64_t ns)
{
	/* A softirq begins inside no other handler, and no handler inside itself. */
	bool impossible = kind == HANDLER_SOFT || handlers->depth == HANDLER_MAX_DEPTH;
	for (size_t i = 0; i < handlers->depth; i++)
		impossible |= handlers->open[i].task == task;
	if (impossible)
		handlers_abandon(handlers);
	TRY(advance(handlers, ns));
	handlers->open[handlers->depth++] = (struct open_handler){ task, kind };
	return NULL;
}

struct error *handlers_exit(struct handlers *handlers, enum handler_kind kind, int64_t ns)
{
	if (!handlers->depth || handlers->open[handlers->depth - 1].kind != kind) {
		handlers_abandon(handlers);
		return NULL;
	}
	TRY(advance(handlers, ns));
	if (!--handlers->depth)
		handlers->whole_count = handlers->count;
	return NULL;
}
