#include "measures/sched/cycles.h"

#include "measures/sched/roots.h"
#include "stats/percentile.h"

#define LEAST_SAMPLES 5 /* for a median to be what is usual */
#define PHASE_REACH 4	/* wakeups on either side that show where the beat lies */

void cycles_deinit(struct cycles *cycles)
{
	free(cycles->items);
}

static int64_t median(int64_t *samples, size_t count)
{
	return percentile_select(samples, count, 50);
}

static bool is_near(int64_t value, int64_t aim, int64_t percent)
{
	return llabs(value - aim) <= aim / 100 * percent;
}

static bool may_be_rest(const struct sched_step *step)
{
	return step->state == SCHED_BLOCKED && step->leave != LEAVE_DISK &&
	       step->leave != LEAVE_STOPPED && step->leave != LEAVE_EXIT;
}

/* Whether a step may be a rest, and has an end. */
static bool is_candidate(const struct sched_task *task, const struct sched_step *step)
{
	return may_be_rest(step) && !step->doubtful && step + 1 < task->steps + task->step_count &&
	       step[1].state != SCHED_UNKNOWN && !step[1].born;
}

/* Timers and the kernel's other interrupts count as one waker. */
static uint32_t waker_class(const struct sched_trace *trace, uint32_t waker)
{
	enum interrupt_source source = trace->tasks[waker].interrupt;
	return source && source != INTERRUPT_DEVICE ? TASK_INTERRUPT : waker;
}

static uint32_t waker_of(const struct sched_trace *trace, const struct sched_step *sleep)
{
	return waker_class(trace, sleep_waker(trace, sleep));
}

/* The sleeps that one waker ended. */
struct sleeps {
	size_t count, next;
	int64_t median_ns;
	bool are_rests;
};

static double weight(const struct sleeps *sleeps)
{
	return (double)sleeps->count * (double)sleeps->median_ns;
}

/* By task. The caller frees them. */
static struct sleeps *measure_sleeps(const struct sched_trace *trace, const struct sched_task *task)
{
	struct sleeps *all = xcalloc(trace->task_count, sizeof(*all));
	const struct sched_step *end = task->steps + task->step_count;
	for (const struct sched_step *step = task->steps; step < end; step++) {
		if (is_candidate(task, step))
			all[waker_of(trace, step)].count++;
	}
	size_t count = 0;
	for (size_t i = 0; i < trace->task_count; i++) {
		all[i].next = count;
		count += all[i].count;
	}
	AUTO_FREE int64_t *lengths = xcalloc(count + 1, sizeof(*lengths));
	for (const struct sched_step *step = task->steps; step < end; step++) {
		if (is_candidate(task, step))
			lengths[all[waker_of(trace, step)].next++] =
				step[1].start_ns - step->start_ns;
	}
	for (struct sleeps *sleeps = all; sleeps < all + trace->task_count; sleeps++) {
		if (sleeps->count)
			sleeps->median_ns =
				median(lengths + sleeps->next - sleeps->count, sleeps->count);
	}
	return all;
}

/*
 * One long wait for a lock moves no median, so the waker with the greatest count times median paces
 * the thread. A timer does so even if the thread waits longer for a lock in every cycle. Any other
 * may share the work with its like, as a pool of threads does.
 */
static void choose_rests(struct sleeps *all, size_t count, struct cycles *cycles)
{
	const struct sleeps *best = all, *timer = &all[TASK_INTERRUPT];
	for (const struct sleeps *sleeps = all; sleeps < all + count; sleeps++) {
		if (weight(sleeps) > weight(best))
			best = sleeps;
	}
	cycles->rests = best->count;
	cycles->timed = cycles->rests && 2 * timer->count >= best->count &&
			10 * weight(timer) >= weight(best);
	for (struct sleeps *sleeps = all; sleeps < all + count; sleeps++)
		sleeps->are_rests =
			cycles->timed ? sleeps == timer
				      : 4 * sleeps->count >= best->count &&
						is_near(sleeps->median_ns, best->median_ns, 50);
}

/* Whether the pacer ends nine in ten of the sleeps. A timer may do so together with one thread, as
 * the holder of a lock can take all regularity from a period. */
static bool pacer_prevails(const struct sched_trace *trace, const struct sleeps *all, bool timed)
{
	size_t sleeps = 0, rests = 0, most = 0;
	for (size_t i = 0; i < trace->task_count; i++) {
		sleeps += all[i].count;
		rests += all[i].are_rests ? all[i].count : 0;
		if (timed && sched_is_thread(&trace->tasks[i]))
			most = MAX(most, all[i].count);
	}
	return 10 * (rests + most) >= 9 * sleeps;
}

static void close_cycle(struct cycle *cycle, int64_t end_ns, int64_t waited_ns)
{
	cycle->end_ns = end_ns;
	cycle->took_ns = cycle_is_ordinary(cycle) ? end_ns - cycle->woken_ns : waited_ns;
}

/* Whether @step, which is a sleep, ends a cycle. One without an end cannot be told from a rest. */
static bool is_rest(const struct sched_trace *trace, const struct sched_task *task,
		    const struct sleeps *sleeps, const struct sched_step *step)
{
	if (is_candidate(task, step) && step->leave != LEAVE_IDLE)
		return sleeps[waker_of(trace, step)].are_rests;
	return may_be_rest(step);
}

/* Of one that begins with @step, after no rest. What comes before the first may be a start-up. */
static enum cycle_kind kind_without_rest(const struct sched_trace *trace,
					 const struct sleeps *sleeps, const struct sched_step *step,
					 const struct cycles *cycles)
{
	if (!cycles->rests)
		return step->born ? CYCLE_WHOLE : CYCLE_CUT;
	if (step->state == SCHED_WOKEN && !step->born &&
	    sleeps[trace->has_flags ? waker_class(trace, step->waker) : TASK_UNKNOWN].are_rests)
		return CYCLE_WHOLE;
	return step->born || !cycles->count ? CYCLE_START : CYCLE_CUT;
}

static void split(const struct sched_trace *trace, const struct sched_task *task,
		  const struct sleeps *sleeps, struct cycles *cycles)
{
	struct cycle *cycle = NULL;
	int64_t waited_ns = 0;
	const struct sched_step *end = task->steps + task->step_count;
	for (const struct sched_step *step = task->steps; step < end; step++) {
		bool unknown = step->state == SCHED_UNKNOWN || step->doubtful;
		bool exits = step->state == SCHED_BLOCKED && step->leave == LEAVE_EXIT;
		if (unknown || exits || is_rest(trace, task, sleeps, step)) {
			if (!cycle)
				continue;
			if (exits && cycles->rests)
				cycle->kind = CYCLE_EXIT;
			else if (unknown && cycle->kind == CYCLE_WHOLE)
				cycle->kind = CYCLE_CUT;
			close_cycle(TAKE(cycle), step->start_ns, waited_ns);
			continue;
		}
		if (!cycle) {
			bool rested = step > task->steps && is_candidate(task, step - 1);
			enum cycle_kind kind =
				rested ? CYCLE_WHOLE
				       : kind_without_rest(trace, sleeps, step, cycles);
			cycle = ARRAY_PUSH(cycles->items, cycles->count);
			*cycle = (struct cycle){ step->start_ns, step->start_ns,
						 .rest = rested ? step - 1 : NULL, .kind = kind };
			waited_ns = 0;
		}
		int64_t ns = (step + 1 < end ? step[1].start_ns : trace->last_ns) - step->start_ns;
		cycle->ran_ns += step->state == SCHED_RUNNING ? ns : 0;
		cycle->blocked_ns += step->state == SCHED_BLOCKED ? ns : 0;
		waited_ns += sched_is_waiting(step->state) ? ns : 0;
	}
	if (cycle) {
		cycle->kind = MAX(cycle->kind, CYCLE_CUT);
		close_cycle(cycle, trace->last_ns, waited_ns);
	}
}

/* Whether the one before began with a wakeup too, and only a rest lies between them. */
static bool follows_another(const struct cycles *cycles, size_t index)
{
	const struct cycle *cycle = &cycles->items[index];
	return index && cycle->rest && cycle[-1].kind == CYCLE_WHOLE &&
	       cycle[-1].end_ns == cycle->rest->start_ns;
}

static int64_t interval_before(const struct cycle *cycle)
{
	return cycle->woken_ns - cycle[-1].woken_ns;
}

/*
 * A thread keeps a period if most intervals are near their median, and are not mere bursts between
 * long pauses. Those of cycles that overran say nothing. Where one is longer for a late wakeup the
 * next is shorter, so the mean of those that skip no beat is a better measure than the median.
 */
static void learn_period(struct cycles *cycles)
{
	int64_t median_ns = cycles->interval_ns, all_ns = 0, beats_ns = 0;
	int64_t count = 0, near = 0, beats = 0;
	for (size_t i = 0; i < cycles->count; i++) {
		if (!follows_another(cycles, i) || cycles->items[i - 1].took_ns > median_ns)
			continue;
		int64_t ns = interval_before(&cycles->items[i]);
		count++;
		all_ns += ns;
		near += is_near(ns, median_ns, 25);
		beats += is_near(ns, median_ns, 50);
		beats_ns += is_near(ns, median_ns, 50) ? ns : 0;
	}
	if (!beats || 3 * near < 2 * count || beats_ns < all_ns / 4)
		return;
	cycles->interval_ns = beats_ns / beats;
	if (!cycles->period_ns)
		cycles->period_ns = cycles->interval_ns;
}

static void learn_pace(struct cycles *cycles)
{
	AUTO_FREE int64_t *samples = xcalloc(cycles->count + 1, sizeof(*samples));
	size_t count = 0;
	for (size_t i = 0; i < cycles->count; i++) {
		if (cycles->items[i].kind == CYCLE_WHOLE)
			samples[count++] = cycles->items[i].ran_ns;
	}
	cycles->usual_ran_ns = count >= LEAST_SAMPLES ? median(samples, count) : 0;

	count = 0;
	for (size_t i = 0; i < cycles->count; i++) {
		if (follows_another(cycles, i))
			samples[count++] = interval_before(&cycles->items[i]);
	}
	cycles->interval_ns = count >= LEAST_SAMPLES ? median(samples, count) : 0;
	if (cycles->interval_ns)
		learn_period(cycles);
}

/* The earliest that one of the wakeups from @first up to @end came before the beat of @beat_ns. */
static int64_t greatest_lead(const struct cycles *cycles, size_t first, size_t end, int64_t beat_ns)
{
	int64_t period_ns = cycles->period_ns, lead_ns = 0;
	for (size_t i = first; i < MIN(end, cycles->count); i++) {
		int64_t ns = (beat_ns - cycles->items[i].woken_ns) % period_ns;
		ns += ns < 0 ? period_ns : 0;
		if (cycles->items[i].rest && ns < period_ns / 2)
			lead_ns = MAX(lead_ns, ns);
	}
	return lead_ns;
}

/*
 * A cycle is due a period after the last was woken, or after an overrun a period after that ended.
 * That wakeup was itself a little late, which shows where those on both sides keep an earlier beat.
 */
static int64_t expected_wakeup(const struct cycles *cycles, size_t index)
{
	const struct cycle *last = &cycles->items[index - 1];
	int64_t period_ns = cycles->period_ns;
	bool overran = last->end_ns - last->woken_ns >= period_ns;
	int64_t ns = (overran ? last->end_ns : last->woken_ns) + period_ns;
	if (cycles->timed && is_near(cycles->interval_ns, period_ns, 2))
		ns -= MIN(greatest_lead(cycles, index - MIN(index, PHASE_REACH), index, ns),
			  greatest_lead(cycles, index + 1, index + 1 + PHASE_REACH, ns));
	/* A thread that goes to rest after a beat waits for the next. */
	return ns > last->end_ns ? ns : ns + period_ns;
}

static void note_pause(void *end_ns, const struct root *root)
{
	if (root->kind == ROOT_SLEPT || root->kind == ROOT_STOPPED || root->kind == ROOT_UNKNOWN)
		*(int64_t *)end_ns = root->end_ns;
}

/* Since when the wakeup of @cycle was held up, rather than put off by a sleep that may be meant. */
static int64_t end_of_pause(const struct sched_trace *trace, const struct sched_task *task,
			    const struct cycle *cycle, int64_t due_ns, struct root_hints *hints)
{
	if (!sched_is_thread(&trace->tasks[sleep_waker(trace, cycle->rest)]))
		return wakeup_held_up_since(trace, cycle->rest, due_ns);
	roots_visit(trace, task, due_ns, cycle->woken_ns,
		    (struct root_visitor){ note_pause, &due_ns, hints });
	return due_ns;
}

static void set_due_times(const struct sched_trace *trace, const struct sched_task *task,
			  struct cycles *cycles, struct cycle_options options)
{
	struct root_hints hints = { 0 };
	for (size_t i = 0; i < cycles->count && cycles->period_ns; i++) {
		struct cycle *cycle = &cycles->items[i];
		if (!cycle_is_ordinary(cycle) || !follows_another(cycles, i))
			continue;
		/* It is due at most half a period earlier than a period after the last wakeup. */
		if (options.misses_only &&
		    cycle->end_ns - cycle[-1].woken_ns <= cycles->period_ns + cycles->period_ns / 2)
			continue;
		int64_t due_ns = expected_wakeup(cycles, i);
		if (due_ns < cycle->woken_ns && !options.strict) {
			bool missed = cycle->end_ns - due_ns > cycles->period_ns;
			due_ns = end_of_pause(trace, task, cycle, due_ns, &hints);
			cycle->after_pause = missed && cycle->end_ns - due_ns <= cycles->period_ns;
		}
		cycle->due_ns = MIN(due_ns, cycle->woken_ns);
		cycle->took_ns = cycle->end_ns - cycle->due_ns;
	}
}

struct cycles cycles_find(const struct sched_trace *trace, const struct sched_task *task,
			  struct window window, struct cycle_options options)
{
	/* A longer period can be missed no more than this one, and might overflow a time. */
	struct cycles cycles = { .period_ns = MIN(options.period_ns, INT64_MAX / 4) };
	AUTO_FREE struct sleeps *sleeps = measure_sleeps(trace, task);
	choose_rests(sleeps, trace->task_count, &cycles);
	split(trace, task, sleeps, &cycles);
	learn_pace(&cycles);
	if (!cycles.period_ns && !pacer_prevails(trace, sleeps, cycles.timed)) {
		free(cycles.items);
		cycles = (struct cycles){ .rests = true, .unpaced = true };
		for (size_t i = 0; i < trace->task_count; i++)
			sleeps[i].are_rests = true;
		split(trace, task, sleeps, &cycles);
	}
	set_due_times(trace, task, &cycles, options);

	size_t kept = 0;
	for (size_t i = 0; i < cycles.count; i++) {
		if (cycles.items[i].end_ns >= window.first_ns &&
		    cycles.items[i].due_ns <= window.last_ns)
			cycles.items[kept++] = cycles.items[i];
	}
	cycles.count = kept;
	return cycles;
}
