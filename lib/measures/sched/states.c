#include "measures/sched/states.h"

#include "base/search.h"

size_t sched_steps_until(const struct sched_task *task, int64_t ns)
{
	return SEARCH_FIRST(i, 0, task->step_count, task->steps[i].start_ns <= ns);
}

size_t sched_slices_until(const struct sched_cpu *cpu, int64_t ns)
{
	return SEARCH_FIRST(i, 0, cpu->slice_count, cpu->starts_ns[i] <= ns);
}

size_t sched_interrupts_before(const struct sched_cpu *cpu, int64_t ns)
{
	return SEARCH_FIRST(i, 0, cpu->interrupt_count, sched_interrupt_at(cpu, i)->end_ns <= ns);
}

struct sched_walk sched_walk(const struct sched_trace *trace, const struct sched_task *task,
			     int64_t start_ns, int64_t end_ns)
{
	return (struct sched_walk){ trace, task, task ? sched_steps_until(task, start_ns) : 0,
				    start_ns, end_ns };
}

bool sched_walk_next(struct sched_walk *walk, struct sched_piece *piece)
{
	if (walk->at_ns >= walk->end_ns)
		return false;
	const struct sched_task *task = walk->task;
	*piece = (struct sched_piece){ walk->at_ns, walk->end_ns, SCHED_UNKNOWN };
	if (task && walk->at_ns < walk->trace->last_ns) {
		size_t next = walk->next_step;
		while (next < task->step_count && task->steps[next].start_ns <= walk->at_ns)
			next++;
		walk->next_step = next;
		int64_t end_ns =
			next < task->step_count ? task->steps[next].start_ns : walk->trace->last_ns;
		piece->end_ns = MIN(piece->end_ns, end_ns);
		piece->step = next ? &task->steps[next - 1] : NULL;
		if (piece->step && !piece->step->doubtful)
			piece->state = piece->step->state;
	}
	walk->at_ns = piece->end_ns;
	return true;
}

struct sched_times sched_task_times(const struct sched_trace *trace, const struct sched_task *task,
				    int64_t start_ns, int64_t end_ns)
{
	struct sched_times times = { 0 };
	struct sched_walk walk = sched_walk(trace, task, start_ns, end_ns);
	for (struct sched_piece piece; sched_walk_next(&walk, &piece);)
		times.ns[piece.state] += piece.end_ns - piece.start_ns;
	return times;
}

void sched_shares_deinit(struct sched_shares *shares)
{
	free(shares->items);
	free(shares->places);
}

void sched_shares_clear(struct sched_shares *shares)
{
	for (size_t i = 0; i < shares->count; i++)
		shares->places[shares->items[i].task] = 0;
	free(TAKE(shares->items));
	shares->count = 0;
}

static struct sched_share *find_share(struct sched_shares *shares, const struct sched_trace *trace,
				      uint32_t task)
{
	if (!shares->places)
		shares->places = xcalloc(trace->task_count, sizeof(*shares->places));
	if (!shares->places[task]) {
		ARRAY_PUSH(shares->items, shares->count)->task = task;
		shares->places[task] = shares->count;
	}
	return &shares->items[shares->places[task] - 1];
}

void sched_shares_add(struct sched_shares *shares, const struct sched_trace *trace, uint32_t task,
		      int64_t ns)
{
	struct sched_share *share = find_share(shares, trace, task);
	share->count++;
	share->ns += ns;
}

static int by_falling_time(const void *a, const void *b)
{
	const struct sched_share *left = a, *right = b;
	if (left->ns != right->ns)
		return left->ns < right->ns ? 1 : -1;
	return left->task < right->task ? -1 : 1;
}

void sched_shares_sort(struct sched_shares *shares)
{
	if (shares->count)
		qsort(shares->items, shares->count, sizeof(*shares->items), by_falling_time);
	for (size_t i = 0; i < shares->count; i++)
		shares->places[shares->items[i].task] = i + 1;
}

struct hold_walk hold_walk(const struct sched_cpu *cpu, int64_t start_ns, int64_t end_ns)
{
	return (struct hold_walk){ cpu, sched_slices_until(cpu, start_ns),
				   sched_interrupts_before(cpu, start_ns), start_ns, end_ns };
}

bool hold_walk_next(struct hold_walk *walk, struct sched_hold *hold)
{
	const struct sched_cpu *cpu = walk->cpu;
	if (walk->at_ns >= walk->end_ns)
		return false;
	*hold = (struct sched_hold){ walk->at_ns, walk->end_ns };
	const struct sched_interrupt *interrupt =
		walk->next_interrupt < cpu->interrupt_count
			? sched_interrupt_at(cpu, walk->next_interrupt)
			: NULL;
	if (interrupt && interrupt->start_ns <= walk->at_ns) {
		hold->end_ns = MIN(hold->end_ns, interrupt->end_ns);
		hold->task = interrupt->task;
		hold->resumed = interrupt->resumed;
		walk->next_interrupt++;
	} else {
		for (; walk->next_slice < cpu->slice_count &&
		       cpu->starts_ns[walk->next_slice] <= walk->at_ns;
		     walk->next_slice++)
			walk->slice_given = false;
		if (interrupt)
			hold->end_ns = MIN(hold->end_ns, interrupt->start_ns);
		if (walk->next_slice < cpu->slice_count)
			hold->end_ns = MIN(hold->end_ns, cpu->starts_ns[walk->next_slice]);
		hold->task = walk->next_slice ? cpu->tasks[walk->next_slice - 1] : TASK_UNKNOWN;
		hold->resumed = walk->slice_given;
		walk->slice_given = true;
	}
	walk->at_ns = hold->end_ns;
	return true;
}

void sched_add_holds(const struct sched_trace *trace, size_t cpu, int64_t start_ns, int64_t end_ns,
		     struct sched_shares *holders)
{
	struct hold_walk walk = hold_walk(&trace->cpus[cpu], start_ns, end_ns);
	for (struct sched_hold hold; hold_walk_next(&walk, &hold);) {
		struct sched_share *share = find_share(holders, trace, hold.task);
		share->count += !hold.resumed || !share->count;
		share->ns += hold.end_ns - hold.start_ns;
	}
}

void sched_add_slices(const struct sched_trace *trace, size_t cpu, int64_t start_ns, int64_t end_ns,
		      struct sched_shares *holders)
{
	const struct sched_cpu *slices = &trace->cpus[cpu];
	for (size_t next = sched_slices_until(slices, start_ns); start_ns < end_ns; next++) {
		int64_t until_ns =
			next < slices->slice_count ? MIN(slices->starts_ns[next], end_ns) : end_ns;
		if (until_ns > start_ns)
			sched_shares_add(holders, trace,
					 next ? slices->tasks[next - 1] : TASK_UNKNOWN,
					 until_ns - start_ns);
		start_ns = until_ns;
	}
}

void sched_add_holders(const struct sched_trace *trace, const struct sched_task *task,
		       int64_t start_ns, int64_t end_ns, struct sched_shares *holders)
{
	struct sched_walk walk = sched_walk(trace, task, start_ns, end_ns);
	for (struct sched_piece piece; sched_walk_next(&walk, &piece);) {
		if (sched_is_waiting(piece.state))
			sched_add_holds(trace, piece.step->cpu, piece.start_ns, piece.end_ns,
					holders);
	}
}

const char *sched_piece_name(const struct sched_piece *piece)
{
	static const char *const states[] = { "unknown", "running", "woken", "preempted" };
	static const char *const sleeps[] = {
		[LEAVE_SLEEP] = "sleeping", [LEAVE_DISK] = "uninterruptible",
		[LEAVE_IDLE] = "idle",	    [LEAVE_STOPPED] = "stopped",
		[LEAVE_EXIT] = "exited",    [LEAVE_OTHER] = "blocked",
	};
	if (piece->state != SCHED_BLOCKED)
		return states[piece->state];
	return piece->step->io ? "I/O wait" : sleeps[piece->step->leave];
}
