#include "measures/sched/interrupt_times.h"

#include "measures/sched/states.h"

static int by_most_time(const void *a, const void *b)
{
	const struct interrupt_time *left = a, *right = b;
	if (left->ns != right->ns)
		return left->ns < right->ns ? 1 : -1;
	return left->task < right->task ? -1 : 1;
}

struct interrupt_time *interrupt_times(const struct sched_trace *trace, struct window window,
				       size_t *count)
{
	struct interrupt_time *times = xcalloc(trace->task_count, sizeof(*times));
	for (const struct sched_cpu *cpu = trace->cpus; cpu < trace->cpus + trace->cpu_count;
	     cpu++) {
		for (size_t i = sched_interrupts_before(cpu, window.first_ns);
		     i < cpu->interrupt_count &&
		     sched_interrupt_at(cpu, i)->start_ns < window.last_ns;
		     i++) {
			const struct sched_interrupt *interrupt = sched_interrupt_at(cpu, i);
			struct interrupt_time *time = &times[interrupt->task];
			int64_t ns = window_overlap(window, interrupt->start_ns, interrupt->end_ns);
			time->task = interrupt->task;
			time->count += !interrupt->resumed;
			time->ns += ns;
			if (ns > time->longest_ns) {
				time->longest_ns = ns;
				time->longest_start_ns = MAX(interrupt->start_ns, window.first_ns);
			}
		}
	}
	*count = 0;
	for (size_t i = 0; i < trace->task_count; i++) {
		if (times[i].ns)
			times[(*count)++] = times[i];
	}
	qsort(times, *count, sizeof(*times), by_most_time);
	return times;
}
