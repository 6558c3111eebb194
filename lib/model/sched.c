#include "model/sched.h"

void sched_trace_destroy(struct sched_trace *trace)
{
	if (!trace)
		return;
	free(trace->tasks);
	free(trace->task_slots);
	names_deinit(&trace->interrupt_names);
	for (size_t i = 0; trace->cpus && i < trace->cpu_count; i++)
		column_deinit(&trace->cpus[i].interrupts);
	free(trace->cpus);
	free(trace->gaps);
	column_deinit(&trace->gpu_events);
	names_deinit(&trace->gpu_names);
	strlist_deinit(&trace->warnings);
	column_deinit(&trace->steps);
	column_deinit(&trace->slice_starts);
	column_deinit(&trace->slice_tasks);
	free(trace);
}

/* The slot that holds @tid, or the empty one where it belongs. */
static uint32_t *find_slot(const struct sched_trace *trace, int32_t tid)
{
	size_t at = ((uint32_t)tid * UINT64_C(0x9e3779b97f4a7c15)) >> 32;
	for (;; at++) {
		uint32_t *slot = &trace->task_slots[at & (trace->task_slot_count - 1)];
		if (!*slot || trace->tasks[*slot - 1].tid == tid)
			return slot;
	}
}

const struct sched_task *sched_find_task(const struct sched_trace *trace, int32_t tid)
{
	uint32_t slot = tid > 0 && trace->task_slots ? *find_slot(trace, tid) : 0;
	return slot ? &trace->tasks[slot - 1] : NULL;
}

static void grow_slots(struct sched_trace *trace)
{
	free(trace->task_slots);
	trace->task_slot_count = MAX(4 * trace->task_slot_count, 1024);
	trace->task_slots = xcalloc(trace->task_slot_count, sizeof(*trace->task_slots));
	for (size_t i = 0; i < trace->task_count; i++)
		*find_slot(trace, trace->tasks[i].tid) = i + 1;
}

uint32_t sched_intern_task(struct sched_trace *trace, int32_t tid)
{
	if (2 * trace->task_count >= trace->task_slot_count)
		grow_slots(trace);
	uint32_t *slot = find_slot(trace, tid);
	if (!*slot) {
		ARRAY_PUSH(trace->tasks, trace->task_count)->tid = tid;
		*slot = trace->task_count;
	}
	return *slot - 1;
}

bool sched_has_gap(const struct sched_trace *trace, int64_t start_ns, int64_t end_ns)
{
	return gaps_overlap(trace->gaps, trace->gap_count, start_ns, end_ns);
}
