#include "measures/sched/roots.h"

#include "base/search.h"

/* Interrupts hold a timer's up while they leave the CPU no more than this part of its time. */
#define STORM_SLACK 4
/* A thread that has not run for so many steps is in a trace of no ordinary making. */
#define PRIORITY_REACH 64

struct tracing {
	const struct sched_trace *trace;
	struct root_visitor visitor;
	struct root root; /* its chain is the one being followed */
};

/* The innermost uninterruptible sleep of a chain. */
struct disk_wait {
	const struct sched_step *step; /* NULL if there is none */
	uint32_t length;	       /* of the chain, down to its thread */
};

static void give(struct tracing *tracing, enum root_kind kind, uint32_t other, int64_t start_ns,
		 int64_t end_ns)
{
	struct root *root = &tracing->root;
	root->start_ns = start_ns;
	root->end_ns = end_ns;
	root->kind = kind;
	root->other = other;
	if (start_ns < end_ns)
		tracing->visitor.visit(tracing->visitor.context, root);
}

static size_t first_interrupt(const struct tracing *tracing, const struct sched_cpu *cpu,
			      int64_t ns)
{
	size_t *hint =
		&tracing->visitor.hints->interrupts[(cpu - tracing->trace->cpus) % ROOT_HINTS];
	return SEARCH_ONWARD(i, hint, cpu->interrupt_count,
			     sched_interrupt_at(cpu, i)->end_ns <= ns);
}

/* Gives the interrupts of @cpu, and @between for the rest. */
static void give_interrupted(struct tracing *tracing, const struct sched_cpu *cpu,
			     enum root_kind between, int64_t start_ns, int64_t end_ns)
{
	for (size_t i = first_interrupt(tracing, cpu, start_ns);
	     i < cpu->interrupt_count && sched_interrupt_at(cpu, i)->start_ns < end_ns; i++) {
		const struct sched_interrupt *interrupt = sched_interrupt_at(cpu, i);
		int64_t from_ns = MAX(start_ns, interrupt->start_ns);
		give(tracing, between, TASK_UNKNOWN, start_ns, from_ns);
		start_ns = MIN(end_ns, interrupt->end_ns);
		give(tracing, ROOT_INTERRUPT, interrupt->task, from_ns, start_ns);
	}
	give(tracing, between, TASK_UNKNOWN, start_ns, end_ns);
}

static void give_holders(struct tracing *tracing, const struct sched_piece *piece)
{
	const struct sched_trace *trace = tracing->trace;
	const struct sched_cpu *cpu = &trace->cpus[piece->step->cpu];
	size_t *hint = &tracing->visitor.hints->slices[piece->step->cpu % ROOT_HINTS];
	size_t begun =
		SEARCH_ONWARD(i, hint, cpu->slice_count, cpu->starts_ns[i] <= piece->start_ns);
	struct hold_walk walk = { cpu, begun, first_interrupt(tracing, cpu, piece->start_ns),
				  piece->start_ns, piece->end_ns };
	tracing->root.waiting = piece->state;
	for (struct sched_hold hold; hold_walk_next(&walk, &hold);) {
		enum root_kind kind = trace->tasks[hold.task].interrupt ? ROOT_INTERRUPT
				      : hold.task == TASK_IDLE		? ROOT_CPU_IDLE
				      : hold.task == TASK_UNKNOWN	? ROOT_UNKNOWN
									: ROOT_CPU_HELD;
		give(tracing, kind, hold.task, hold.start_ns, hold.end_ns);
	}
	tracing->root.waiting = SCHED_UNKNOWN;
}

static bool can_follow(const struct tracing *tracing, uint32_t waker)
{
	const struct wait_chain *chain = &tracing->root.chain;
	for (size_t i = 0; i < chain->length; i++) {
		if (chain->threads[i] == waker)
			return false;
	}
	return chain->length < CHAIN_MAX_THREADS;
}

/* A worker that sleeps until a device is done stands for the I/O of the thread that waits for it.
 * @sleep is NULL for one that began before the trace. */
static void give_sleep(struct tracing *tracing, const struct sched_step *sleep, uint32_t waker,
		       struct disk_wait disk, int64_t start_ns, int64_t end_ns)
{
	if (sleep && sleep->leave == LEAVE_STOPPED) {
		give(tracing, ROOT_STOPPED, waker, start_ns, end_ns);
	} else if (disk.step) {
		struct tracing outer = *tracing;
		outer.root.chain.length = disk.length;
		bool io =
			disk.step->io || tracing->trace->tasks[waker].interrupt == INTERRUPT_DEVICE;
		give(&outer, io ? ROOT_IO : ROOT_UNINTERRUPTIBLE, waker, start_ns, end_ns);
	} else {
		give(tracing, ROOT_SLEPT, waker, start_ns, end_ns);
	}
}

static void follow(struct tracing *tracing, uint32_t index, struct disk_wait disk, int64_t start_ns,
		   int64_t end_ns);

/* A piece in which the thread is blocked, or has no step yet. @next is the step after it, if any.
 */
static void follow_sleep(struct tracing *tracing, const struct sched_piece *piece,
			 const struct sched_step *next, struct disk_wait disk)
{
	const struct sched_trace *trace = tracing->trace;
	const struct sched_step *sleep = piece->step;
	bool woken = next && next->state == SCHED_WOKEN;
	uint32_t waker = woken && trace->has_flags ? next->waker : TASK_UNKNOWN;
	int64_t until_ns = piece->end_ns;
	if (woken && sleep)
		until_ns = MAX(piece->start_ns, MIN(until_ns, next->start_ns - sleep->waking_ns));
	if (sleep && sleep->leave == LEAVE_DISK && (sleep->io || !disk.step || !disk.step->io))
		disk = (struct disk_wait){ sleep, tracing->root.chain.length };

	bool by_thread = sched_is_thread(&trace->tasks[waker]);
	bool gone = (sleep && sleep->leave == LEAVE_EXIT) || (woken && next->born);
	if (sleep && sleep->leave == LEAVE_STOPPED)
		by_thread = false;
	if (by_thread && can_follow(tracing, waker))
		follow(tracing, waker, disk, piece->start_ns, until_ns);
	else if (by_thread || gone)
		give(tracing, ROOT_UNKNOWN, TASK_UNKNOWN, piece->start_ns, until_ns);
	else
		give_sleep(tracing, sleep, waker, disk, piece->start_ns, until_ns);
	if (woken && until_ns < piece->end_ns)
		give_interrupted(tracing, &trace->cpus[next->cpu], ROOT_WOKEN_LATE, until_ns,
				 piece->end_ns);
}

/* A thread whose first event is a wakeup has slept since the trace began, unless events are lost.
 */
static bool sleeps_from_start(const struct sched_trace *trace, const struct sched_piece *piece,
			      const struct sched_step *next)
{
	return !piece->step && next && next->state == SCHED_WOKEN &&
	       piece->start_ns >= trace->whole_from_ns &&
	       !sched_has_gap(trace, piece->start_ns, next->start_ns);
}

static void follow(struct tracing *tracing, uint32_t index, struct disk_wait disk, int64_t start_ns,
		   int64_t end_ns)
{
	const struct sched_trace *trace = tracing->trace;
	const struct sched_task *task = &trace->tasks[index];
	struct wait_chain *chain = &tracing->root.chain;
	chain->threads[chain->length++] = index;
	size_t *hint = &tracing->visitor.hints->steps[index % ROOT_HINTS];
	size_t begun =
		SEARCH_ONWARD(i, hint, task->step_count, task->steps[i].start_ns <= start_ns);
	struct sched_walk walk = { trace, task, begun, start_ns, end_ns };
	for (struct sched_piece piece; sched_walk_next(&walk, &piece);) {
		const struct sched_step *next =
			walk.next_step < task->step_count ? &task->steps[walk.next_step] : NULL;
		if (piece.state == SCHED_RUNNING)
			give_interrupted(tracing, &trace->cpus[piece.step->cpu], ROOT_RAN,
					 piece.start_ns, piece.end_ns);
		else if (sched_is_waiting(piece.state))
			give_holders(tracing, &piece);
		else if (piece.state == SCHED_BLOCKED || sleeps_from_start(trace, &piece, next))
			follow_sleep(tracing, &piece, next, disk);
		else
			give(tracing, ROOT_UNKNOWN, TASK_UNKNOWN, piece.start_ns, piece.end_ns);
	}
	chain->length--;
}

void roots_visit(const struct sched_trace *trace, const struct sched_task *task, int64_t start_ns,
		 int64_t end_ns, struct root_visitor visitor)
{
	struct tracing tracing = { trace, visitor };
	if (start_ns < end_ns)
		follow(&tracing, task - trace->tasks, (struct disk_wait){ 0 }, start_ns, end_ns);
}

static int64_t waking_of(const struct sched_step *sleep)
{
	return sleep[1].start_ns - sleep->waking_ns;
}

/* The CPU of the interrupt that ended @sleep, which is mostly the one that it began on; or NULL. */
static const struct sched_cpu *waking_cpu(const struct sched_trace *trace,
					  const struct sched_step *sleep)
{
	uint32_t waker = sleep_waker(trace, sleep);
	for (size_t i = 0; i < trace->cpu_count && trace->tasks[waker].interrupt; i++) {
		const struct sched_cpu *cpu = &trace->cpus[(sleep->cpu + i) % trace->cpu_count];
		size_t at = sched_interrupts_before(cpu, waking_of(sleep) - 1);
		if (at < cpu->interrupt_count && sched_interrupt_at(cpu, at)->task == waker &&
		    sched_interrupt_at(cpu, at)->start_ns <= waking_of(sleep))
			return cpu;
	}
	return NULL;
}

int64_t wakeup_held_up_since(const struct sched_trace *trace, const struct sched_step *sleep,
			     int64_t due_ns)
{
	const struct sched_cpu *cpu = waking_cpu(trace, sleep);
	int64_t waking_ns = waking_of(sleep), since_ns = waking_ns, busy_ns = 0;
	for (size_t i = cpu ? sched_interrupts_before(cpu, waking_ns - 1) + 1 : 0; i--;) {
		const struct sched_interrupt *interrupt = sched_interrupt_at(cpu, i);
		if (interrupt->end_ns <= due_ns)
			break;
		int64_t start_ns = MAX(interrupt->start_ns, due_ns);
		busy_ns += MIN(interrupt->end_ns, waking_ns) - start_ns;
		if (waking_ns - start_ns - busy_ns <= (waking_ns - start_ns) / STORM_SLACK)
			since_ns = start_ns;
	}
	return MAX(since_ns, due_ns);
}

void roots_visit_overdue(const struct sched_trace *trace, const struct sched_task *task,
			 const struct sched_step *sleep, int64_t due_ns,
			 struct root_visitor visitor)
{
	uint32_t waker = sleep_waker(trace, sleep);
	int64_t waking_ns = MAX(waking_of(sleep), due_ns);
	if (sched_is_thread(&trace->tasks[waker]))
		waking_ns = due_ns;
	if (waking_ns > due_ns) {
		struct tracing tracing = { trace,
					   visitor,
					   { .chain = { 1, { task - trace->tasks } } } };
		int64_t held_ns = wakeup_held_up_since(trace, sleep, due_ns);
		bool by_device = trace->tasks[waker].interrupt == INTERRUPT_DEVICE;
		give(&tracing, by_device ? ROOT_SLEPT : ROOT_WOKEN_LATE, waker, due_ns, held_ns);
		const struct sched_cpu *cpu = waking_cpu(trace, sleep);
		if (cpu)
			give_interrupted(&tracing, cpu, ROOT_WOKEN_LATE, held_ns, waking_ns);
	}
	roots_visit(trace, task, waking_ns, sleep[1].start_ns, visitor);
}

/* The one with which it last took a CPU. A greater number is a lower priority. */
static int32_t priority_at(const struct sched_task *task, int64_t ns)
{
	size_t end = sched_steps_until(task, ns);
	for (size_t i = end; i-- && end - i < PRIORITY_REACH;) {
		if (task->steps[i].state == SCHED_RUNNING)
			return task->steps[i].priority;
	}
	return task->priority;
}

bool root_is_inversion(const struct sched_trace *trace, const struct root *root)
{
	const struct wait_chain *chain = &root->chain;
	if (root->kind != ROOT_CPU_HELD || chain->length < 2)
		return false;
	const struct sched_task *tasks = trace->tasks;
	int32_t own = priority_at(&tasks[chain->threads[0]], root->start_ns);
	return priority_at(&tasks[chain->threads[chain->length - 1]], root->start_ns) > own &&
	       priority_at(&tasks[root->other], root->start_ns) > own;
}
