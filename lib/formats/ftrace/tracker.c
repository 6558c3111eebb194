/*
 * The events are gone through twice: once to count the steps and slices, so that each timeline gets
 * exactly its room, and once to write them.
 */
#include "formats/ftrace/tracker.h"

#include "base/interrupt.h"

#include <stdio.h>

struct tracked_thread {
	int64_t waking_ns;
	uint32_t waking_by; /* from a sched_waking that awaits its sched_wakeup; else TASK_IDLE */
	uint32_t waker;
	uint32_t early_waker; /* from a sched_waking that stands in, and came while it ran */
	uint16_t cpu;
	uint8_t state;
	bool begun_io; /* since it last blocked */
	bool listed;   /* among the touched */
};

/* Which events a loss withdraws: those before it, and later than its CPU's previous one. */
struct cpu_loss {
	size_t event;
	int64_t since_ns; /* the earliest of this loss and all that follow */
};

struct tracker {
	struct recorder *recorder;
	struct sched_trace *trace;
	bool writing;
	struct tracked_thread *threads;
	uint32_t *touched; /* the threads of which something is known */
	size_t touched_count;
	uint32_t *current;     /* who runs on each CPU */
	int64_t known_from_ns; /* no event is missing since */
	struct cpu_loss *losses;
	size_t loss_count;
};

static void tracker_deinit(struct tracker *tracker)
{
	free(tracker->threads);
	free(tracker->touched);
	free(tracker->current);
	free(tracker->losses);
}

static inline struct tracked_thread *touch(struct tracker *tracker, uint32_t index)
{
	struct tracked_thread *thread = &tracker->threads[index];
	if (!thread->listed) {
		thread->listed = true;
		tracker->touched[tracker->touched_count++] = index;
	}
	return thread;
}

static inline void add_step(struct tracker *tracker, uint32_t index, struct sched_step step)
{
	struct tracked_thread *thread = touch(tracker, index);
	thread->waker = step.waker;
	thread->cpu = step.cpu;
	thread->state = step.state;
	struct sched_task *task = &tracker->trace->tasks[index];
	if (tracker->writing)
		task->steps[task->step_count] = step;
	task->step_count++;
}

/* NULL while they are only counted. */
static inline struct sched_step *last_step(const struct tracker *tracker, uint32_t index)
{
	struct sched_task *task = &tracker->trace->tasks[index];
	return tracker->writing && task->step_count ? &task->steps[task->step_count - 1] : NULL;
}

static void doubt_last_step(struct tracker *tracker, uint32_t index)
{
	struct sched_step *step = last_step(tracker, index);
	if (step)
		step->doubtful = true;
}

static inline void add_running(struct tracker *tracker, uint32_t index, int64_t ns, uint16_t cpu,
			       int32_t priority)
{
	add_step(tracker, index,
		 (struct sched_step){ ns, { .priority = priority }, cpu, SCHED_RUNNING });
}

static inline void add_slice(struct tracker *tracker, size_t number, int64_t ns, uint32_t task)
{
	struct sched_cpu *cpu = &tracker->trace->cpus[number];
	if (tracker->writing) {
		cpu->starts_ns[cpu->slice_count] = ns;
		cpu->tasks[cpu->slice_count] = task;
	}
	cpu->slice_count++;
	tracker->current[number] = task;
}

/* A CPU's first switch tells who has run on it since its events began. */
static void learn_first_slice(struct tracker *tracker, const struct sched_event *event)
{
	int64_t since_ns =
		MAX(tracker->known_from_ns, tracker->recorder->cpus[event->cpu].first_ns);
	if (since_ns >= event->ns)
		return;
	add_slice(tracker, event->cpu, since_ns, event->task);
	if (event->task != TASK_IDLE && tracker->threads[event->task].state == SCHED_UNKNOWN)
		add_running(tracker, event->task, since_ns, event->cpu,
			    tracker->trace->tasks[event->task].priority);
}

/* Someone else leaves the CPU than was last seen to take it. */
static void doubt_last_slice(struct tracker *tracker, size_t number)
{
	const struct tracked_thread *thread = &tracker->threads[tracker->current[number]];
	if (thread->state == SCHED_RUNNING && thread->cpu == number)
		doubt_last_step(tracker, tracker->current[number]);
	struct sched_cpu *cpu = &tracker->trace->cpus[number];
	if (tracker->writing) {
		cpu->tasks[cpu->slice_count - 1] = TASK_UNKNOWN;
		tracker->recorder->broken_slices++;
	}
}

/*
 * A sched_waking may come while its thread is on the way off its CPU. Whether it prevented a sleep
 * or ended one shows only later: if no other came, the thread has waited ever since it left.
 */
static void follow_early_waking(struct tracker *tracker, const struct sched_event *event)
{
	struct tracked_thread *thread = &tracker->threads[event->other];
	const struct sched_task *task = &tracker->trace->tasks[event->other];
	if (thread->state == SCHED_BLOCKED) {
		int64_t left_ns = tracker->writing ? task->steps[task->step_count - 1].start_ns : 0;
		add_step(tracker, event->other,
			 (struct sched_step){
				 left_ns, { thread->early_waker }, event->cpu, SCHED_WOKEN });
	}
	thread->early_waker = TASK_IDLE;
}

static void follow_switch(struct tracker *tracker, const struct sched_event *event)
{
	if (tracker->current[event->cpu] == TASK_UNKNOWN)
		learn_first_slice(tracker, event);
	else if (tracker->current[event->cpu] != event->task)
		doubt_last_slice(tracker, event->cpu);
	add_slice(tracker, event->cpu, event->ns, event->other);

	if (event->task != TASK_IDLE) {
		struct tracked_thread *thread = &tracker->threads[event->task];
		if (thread->state != SCHED_RUNNING)
			doubt_last_step(tracker, event->task);
		bool blocks = event->leave != LEAVE_RUNNABLE;
		add_step(tracker, event->task,
			 (struct sched_step){ event->ns, .cpu = event->cpu,
					      .state = blocks ? SCHED_BLOCKED : SCHED_PREEMPTED,
					      .leave = event->leave,
					      .io = event->leave == LEAVE_DISK &&
						    thread->begun_io });
		thread->begun_io &= !blocks;
	}
	if (event->other != TASK_IDLE) {
		if (tracker->threads[event->other].early_waker != TASK_IDLE)
			follow_early_waking(tracker, event);
		if (tracker->threads[event->other].state == SCHED_RUNNING)
			doubt_last_step(tracker, event->other);
		add_running(tracker, event->other, event->ns, event->cpu, event->priority);
	}
}

static void follow_wakeup(struct tracker *tracker, const struct sched_event *event)
{
	struct tracked_thread *thread = &tracker->threads[event->task];
	bool born = event->kind == EVENT_WAKEUP_NEW;
	bool announced = thread->waking_by != TASK_IDLE && !born;
	uint32_t waker = announced ? thread->waking_by : event->other;
	thread->waking_by = TASK_IDLE;
	struct sched_step *sleep = last_step(tracker, event->task);
	if (sleep && thread->state == SCHED_BLOCKED) {
		if (announced)
			sleep->waking_ns = MIN(event->ns - MAX(thread->waking_ns, sleep->start_ns),
					       UINT32_MAX);
		sleep->io |= sleep->leave == LEAVE_DISK &&
			     tracker->trace->tasks[waker].interrupt == INTERRUPT_DEVICE;
	}
	bool asleep = thread->state == SCHED_UNKNOWN || thread->state == SCHED_BLOCKED;
	if (event->kind == EVENT_WAKING && thread->state == SCHED_RUNNING)
		thread->early_waker = waker;
	if (born && !asleep)
		doubt_last_step(tracker, event->task);
	if (born || asleep)
		add_step(tracker, event->task,
			 (struct sched_step){
				 event->ns, { waker }, event->cpu, SCHED_WOKEN, .born = born });
}

/* Android's kernels give the reason as a sleep begins, or as it ends. */
static void follow_io(struct tracker *tracker, const struct sched_event *event)
{
	struct tracked_thread *thread = touch(tracker, event->task);
	struct sched_step *sleep = last_step(tracker, event->task);
	if (thread->state == SCHED_RUNNING)
		thread->begun_io = true;
	else if (sleep && sleep->leave == LEAVE_DISK)
		sleep->io = true;
}

static void follow(struct tracker *tracker, const struct sched_event *event)
{
	if (event->kind == EVENT_SWITCH) {
		follow_switch(tracker, event);
		return;
	}
	if (event->task == TASK_IDLE)
		return;
	struct tracked_thread *thread = &tracker->threads[event->task];
	if (event->kind == EVENT_WAKING && tracker->recorder->counts[EVENT_WAKEUP]) {
		touch(tracker, event->task)->waking_by = event->other;
		thread->waking_ns = event->ns;
	} else if (!event_names_task(event->kind)) {
		follow_io(tracker, event);
	} else if (event->kind != EVENT_MIGRATE) {
		follow_wakeup(tracker, event);
	} else if (sched_is_waiting(thread->state) && thread->cpu != event->cpu) {
		add_step(tracker, event->task,
			 (struct sched_step){ event->ns,
					      { thread->waker },
					      event->cpu,
					      thread->state,
					      .migrated = true });
	}
}

static void add_gap(struct sched_trace *trace, int64_t first_ns, int64_t last_ns)
{
	if (trace->gap_count && first_ns <= trace->gaps[trace->gap_count - 1].last_ns)
		trace->gaps[trace->gap_count - 1].last_ns = last_ns;
	else
		*ARRAY_PUSH(trace->gaps, trace->gap_count) = (struct gap){ first_ns, last_ns };
}

static void forget_all(struct tracker *tracker, int64_t since_ns, int64_t until_ns)
{
	since_ns = MIN(MAX(since_ns, tracker->known_from_ns), until_ns);
	for (size_t i = 0; i < tracker->touched_count; i++) {
		struct tracked_thread *thread = &tracker->threads[tracker->touched[i]];
		if (thread->state != SCHED_UNKNOWN)
			add_step(tracker, tracker->touched[i], (struct sched_step){ since_ns });
		*thread = (struct tracked_thread){ 0 };
	}
	tracker->touched_count = 0;
	for (size_t cpu = 0; cpu < tracker->trace->cpu_count; cpu++) {
		if (tracker->current[cpu] != TASK_UNKNOWN)
			add_slice(tracker, cpu, since_ns, TASK_UNKNOWN);
	}
	tracker->known_from_ns = until_ns;
	if (tracker->writing)
		add_gap(tracker->trace, since_ns, until_ns);
}

static void find_losses(struct tracker *tracker)
{
	const struct recorder *recorder = tracker->recorder;
	const struct sched_event *events = recorder->events.data;
	for (size_t i = 0; tracker->loss_count < recorder->counts[EVENT_LOSS]; i++) {
		if (events[i].kind == EVENT_LOSS)
			*ARRAY_PUSH(tracker->losses, tracker->loss_count) =
				(struct cpu_loss){ i, events[i].since_ns };
	}
	for (size_t i = tracker->loss_count; i-- > 1;)
		tracker->losses[i - 1].since_ns =
			MIN(tracker->losses[i - 1].since_ns, tracker->losses[i].since_ns);
}

static void follow_all(struct tracker *tracker)
{
	struct sched_trace *trace = tracker->trace;
	memset(tracker->threads, 0, trace->task_count * sizeof(*tracker->threads));
	tracker->touched_count = 0;
	tracker->known_from_ns = trace->first_ns;
	for (size_t cpu = 0; cpu < trace->cpu_count; cpu++)
		tracker->current[cpu] = TASK_UNKNOWN;

	const struct sched_event *events = tracker->recorder->events.data;
	size_t next = 0;
	for (size_t i = 0; i < tracker->loss_count; i++) {
		const struct cpu_loss *loss = &tracker->losses[i];
		for (; next < loss->event && events[next].ns <= loss->since_ns; next++)
			follow(tracker, &events[next]);
		forget_all(tracker, loss->since_ns, events[loss->event].ns);
		next = loss->event + 1;
	}
	for (; next < tracker->recorder->event_count; next++)
		follow(tracker, &events[next]);
}

static struct error *make_room(struct sched_trace *trace)
{
	size_t steps = 0, slices = 0;
	for (size_t i = 0; i < trace->task_count; i++)
		steps += trace->tasks[i].step_count;
	for (size_t i = 0; i < trace->cpu_count; i++)
		slices += trace->cpus[i].slice_count;
	TRY(column_reserve(&trace->steps, steps + 1, sizeof(struct sched_step)));
	TRY(column_reserve(&trace->slice_starts, slices + 1, sizeof(int64_t)));
	TRY(column_reserve(&trace->slice_tasks, slices + 1, sizeof(uint32_t)));

	steps = slices = 0;
	for (struct sched_task *task = trace->tasks; task < trace->tasks + trace->task_count;
	     task++) {
		task->steps = (struct sched_step *)trace->steps.data + steps;
		steps += task->step_count;
		task->step_count = 0;
		if (!*task->name)
			snprintf(task->name, sizeof(task->name), "(unnamed)");
	}
	for (struct sched_cpu *cpu = trace->cpus; cpu < trace->cpus + trace->cpu_count; cpu++) {
		cpu->starts_ns = (int64_t *)trace->slice_starts.data + slices;
		cpu->tasks = (uint32_t *)trace->slice_tasks.data + slices;
		slices += cpu->slice_count;
		cpu->slice_count = 0;
	}
	return NULL;
}

struct error *tracker_build(struct recorder *recorder)
{
	struct sched_trace *trace = recorder->trace;
	trace->cpus = xcalloc(trace->cpu_count, sizeof(*trace->cpus));
	for (size_t i = 0; i < trace->cpu_count; i++) {
		struct handlers *handlers = &recorder->cpus[i].handlers;
		trace->cpus[i].interrupts = handlers->stretches;
		trace->cpus[i].interrupt_count = handlers->whole_count;
		*handlers = (struct handlers){ 0 };
	}
	CLEANUP(tracker_deinit)
	struct tracker tracker = {
		.recorder = recorder,
		.trace = trace,
		.threads = xcalloc(trace->task_count, sizeof(*tracker.threads)),
		.touched = xcalloc(trace->task_count, sizeof(*tracker.touched)),
		.current = xcalloc(trace->cpu_count, sizeof(*tracker.current)),
	};
	find_losses(&tracker);
	follow_all(&tracker);
	TRY(interrupt_check());
	TRY(make_room(trace));
	tracker.writing = true;
	follow_all(&tracker);
	return NULL;
}
