#include "formats/ftrace/recorder.h"

#include "base/strbuf.h"

#include <inttypes.h>
#include <stdio.h>

#define MAX_EVENTS UINT32_MAX

static bool is_vector_event(const char *name, size_t length, const char *end)
{
	size_t end_length = strlen(end);
	return length > end_length && !memcmp(name + length - end_length, end, end_length) &&
	       interrupt_vector_name(name, length - end_length);
}

enum event_kind event_kind_find(const char *name, size_t length)
{
#define NAME(text, kind)                                                                           \
	{                                                                                          \
		text, sizeof(text) - 1, kind                                                       \
	}
	static const struct {
		const char *text;
		size_t length;
		enum event_kind kind;
	} names[] = {
		NAME("sched_switch", EVENT_SWITCH),
		NAME("sched_waking", EVENT_WAKING),
		NAME("sched_wakeup", EVENT_WAKEUP),
		NAME("sched_wakeup_new", EVENT_WAKEUP_NEW),
		NAME("sched_migrate_task", EVENT_MIGRATE),
		NAME("sched_blocked_reason", EVENT_BLOCKED_REASON),
		NAME("block_bio_queue", EVENT_BLOCK_REQUEST),
		NAME("block_rq_issue", EVENT_BLOCK_REQUEST),
		NAME("irq_handler_entry", EVENT_LINE_ENTRY),
		NAME("irq_handler_exit", EVENT_LINE_EXIT),
		NAME("softirq_entry", EVENT_SOFT_ENTRY),
		NAME("softirq_exit", EVENT_SOFT_EXIT),
	};
#undef NAME
#pragma GCC unroll 16
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		if (length == names[i].length && !memcmp(name, names[i].text, names[i].length))
			return names[i].kind;
	}
	if (is_vector_event(name, length, "_entry"))
		return EVENT_VECTOR_ENTRY;
	return is_vector_event(name, length, "_exit") ? EVENT_VECTOR_EXIT : EVENT_KINDS;
}

struct recorder *recorder_create(const char *name)
{
	static const char *const names[FIRST_THREAD] = { "(idle)", "(unknown)", "(interrupt)" };
	struct recorder *recorder = xcalloc(1, sizeof(*recorder));
	recorder->name = name;
	recorder->cpus = xcalloc(SCHED_MAX_CPUS, sizeof(*recorder->cpus));
	struct sched_trace *trace = recorder->trace = xcalloc(1, sizeof(*trace));
	trace->complete = true;
	for (int32_t i = 0; i < FIRST_THREAD; i++) {
		sched_intern_task(trace, -i);
		snprintf(trace->tasks[i].name, SCHED_NAME_BYTES, "%s", names[i]);
	}
	return recorder;
}

void recorder_destroy(struct recorder *recorder)
{
	if (!recorder)
		return;
	for (size_t i = 0; recorder->trace && i < recorder->trace->cpu_count; i++)
		column_deinit(&recorder->cpus[i].handlers.stretches);
	sched_trace_destroy(recorder->trace);
	column_deinit(&recorder->events);
	markers_deinit(&recorder->markers);
	free(recorder->cpus);
	free(recorder);
}

void recorder_warn(struct recorder *recorder, const char *format, ...)
{
	STRBUF(text);
	STRBUF_ADD_ARGS(&text, format);
	strlist_addf(&recorder->trace->warnings, "%s: %s", recorder->name, strbuf_text(&text));
}

void recorder_lose(struct recorder *recorder, unsigned cpu, uint64_t count)
{
	struct sched_trace *trace = recorder->trace;
	trace->cpu_count = MAX(trace->cpu_count, cpu + 1);
	recorder->cpus[cpu].losing = true;
	trace->loss_count++;
	trace->lost_events += MIN(count, UINT32_MAX);
	trace->lost_uncounted |= !count;
}

static struct error *grow(struct recorder *recorder)
{
	if (recorder->event_count == MAX_EVENTS)
		return error_new("%s: more than %u scheduler events; split it", recorder->name,
				 MAX_EVENTS);
	TRY(column_reserve(&recorder->events, recorder->event_count + 1,
			   sizeof(struct sched_event)));
	recorder->event_room =
		MIN(recorder->events.capacity_bytes / sizeof(struct sched_event), MAX_EVENTS);
	return NULL;
}

static inline struct error *push(struct recorder *recorder, struct sched_event event)
{
	if (recorder->event_count == recorder->event_room)
		TRY(grow(recorder));
	event.order = recorder->event_count;
	((struct sched_event *)recorder->events.data)[recorder->event_count++] = event;
	recorder->counts[event.kind]++;
	return NULL;
}

static struct error *push_loss(struct recorder *recorder, struct recorded_cpu *cpu, int64_t ns)
{
	cpu->losing = false;
	handlers_abandon(&cpu->handlers);
	return push(recorder, (struct sched_event){
				      .ns = ns,
				      .since_ns = cpu->event_count ? cpu->last_ns : INT64_MIN,
				      .kind = EVENT_LOSS,
			      });
}

static inline struct error *take_time(struct recorder *recorder, const struct event_head *head)
{
	struct sched_trace *trace = recorder->trace;
	struct recorded_cpu *cpu = &recorder->cpus[head->cpu];
	if (cpu->losing)
		TRY(push_loss(recorder, cpu, head->ns));
	if (!cpu->event_count++) {
		cpu->first_ns = head->ns;
		trace->cpu_count = MAX(trace->cpu_count, head->cpu + 1u);
	}
	if (head->ns < trace->last_ns) {
		recorder->out_of_order = true;
		recorder->backward_steps += head->ns < cpu->last_ns;
		cpu->first_ns = MIN(cpu->first_ns, head->ns);
	} else {
		trace->last_ns = head->ns;
	}
	cpu->last_ns = head->ns;
	trace->event_count++;
	return NULL;
}

static inline uint32_t take_task(struct sched_trace *trace, const struct event_task *given,
				 int64_t ns)
{
	if (!given->tid)
		return TASK_IDLE;
	uint32_t index = sched_intern_task(trace, given->tid);
	struct sched_task *task = &trace->tasks[index];
	if (ns >= task->named_ns) {
		size_t length = MIN(given->name_length, SCHED_NAME_BYTES - 1);
		/* A trace.dat's names always take the first way, which needs no call. */
		if (length == SCHED_NAME_BYTES - 1)
			memcpy(task->name, given->name, SCHED_NAME_BYTES - 1);
		else
			memcpy(task->name, given->name, length);
		task->name[length] = 0;
		task->priority = given->priority;
		task->named_ns = ns;
	}
	return index;
}

/* An idle CPU does nothing of its own accord. */
static uint32_t take_context(struct sched_trace *trace, const struct event_head *head)
{
	if (head->tid == EVENT_UNKNOWN_TID && !head->in_interrupt)
		return TASK_UNKNOWN;
	return head->in_interrupt || head->tid <= 0 ? TASK_INTERRUPT
						    : sched_intern_task(trace, head->tid);
}

/* Text without flags tells of an interrupt by its handler's events alone. */
static uint32_t take_waker(struct recorder *recorder, const struct event_head *head)
{
	struct sched_trace *trace = recorder->trace;
	const struct handlers *handlers = &recorder->cpus[head->cpu].handlers;
	if (handlers->depth && (trace->has_flags ? head->in_interrupt : trace->has_interrupts))
		return handlers->open[handlers->depth - 1].task;
	return take_context(trace, head);
}

static struct error *add_handler(struct recorder *recorder, const struct event_head *head,
				 const struct event_body *body)
{
	struct sched_trace *trace = recorder->trace;
	struct handlers *handlers = &recorder->cpus[head->cpu].handlers;
	if (body->kind >= EVENT_LINE_EXIT) {
		TRY(handlers_exit(handlers, body->kind - EVENT_LINE_EXIT, head->ns));
		trace->has_interrupts |= handlers->whole_count > 0;
		return NULL;
	}
	enum handler_kind kind = body->kind - EVENT_LINE_ENTRY;
	uint32_t task = kind == HANDLER_SOFT ? interrupt_soft(trace, body->task.tid)
					     : interrupt_named(trace, kind, body->task.name,
							       body->task.name_length);
	return handlers_enter(handlers, kind, task, head->ns);
}

static struct error *add_io(struct recorder *recorder, const struct event_head *head,
			    const struct event_body *body)
{
	struct sched_trace *trace = recorder->trace;
	uint32_t task = body->kind == EVENT_BLOCK_REQUEST
				? take_waker(recorder, head)
				: sched_intern_task(trace, body->task.tid);
	if (!sched_is_thread(&trace->tasks[task]))
		return NULL;
	return push(recorder,
		    (struct sched_event){ .ns = head->ns, .task = task, .kind = body->kind });
}

struct error *recorder_add(struct recorder *recorder, const struct event_head *head,
			   const struct event_body *body)
{
	TRY(take_time(recorder, head));
	if (!body)
		return NULL;
	if (!event_names_task(body->kind))
		return (body->kind >= EVENT_LINE_ENTRY ? add_handler : add_io)(recorder, head,
									       body);
	struct sched_trace *trace = recorder->trace;
	struct sched_event event = { .ns = head->ns, .kind = body->kind };
	event.task = take_task(trace, &body->task, head->ns);
	if (body->kind == EVENT_SWITCH) {
		event.other = take_task(trace, &body->next, head->ns);
		event.cpu = head->cpu;
		event.leave = body->leave;
		event.priority = body->next.priority;
		/* Where a softirq can be preempted, its time is that of its thread. */
		handlers_abandon(&recorder->cpus[head->cpu].handlers);
		recorder->idle_sleeps += event.task == TASK_IDLE && body->leave != LEAVE_RUNNABLE;
		trace->switch_count++;
	} else {
		event.other = take_waker(recorder, head);
		event.cpu = body->target_cpu;
		trace->cpu_count = MAX(trace->cpu_count, body->target_cpu + 1u);
	}
	return push(recorder, event);
}

struct error *recorder_add_gpu(struct recorder *recorder, const struct event_head *head,
			       const struct gpu_kind *kind, const struct gpu_values *values)
{
	struct sched_trace *trace = recorder->trace;
	TRY(take_time(recorder, head));
	TRY(column_reserve(&trace->gpu_events, trace->gpu_event_count + 1,
			   sizeof(struct gpu_event)));
	struct gpu_event event = gpu_event_from(kind, values, &trace->gpu_names);
	event.ns = head->ns;
	event.task = take_context(trace, head);
	((struct gpu_event *)trace->gpu_events.data)[trace->gpu_event_count++] = event;
	return NULL;
}

static int by_time(const void *a, const void *b)
{
	const struct sched_event *left = a, *right = b;
	if (left->ns != right->ns)
		return left->ns < right->ns ? -1 : 1;
	return left->order < right->order ? -1 : 1;
}

static int by_time_and_role(const void *a, const void *b)
{
	const struct gpu_event *left = a, *right = b;
	if (left->ns != right->ns)
		return left->ns < right->ns ? -1 : 1;
	return left->role - right->role;
}

struct error *recorder_finish(struct recorder *recorder)
{
	struct sched_trace *trace = recorder->trace;
	int64_t latest_start_ns = 0;
	trace->first_ns = trace->last_ns;
	for (struct recorded_cpu *cpu = recorder->cpus; cpu < recorder->cpus + trace->cpu_count;
	     cpu++) {
		if (cpu->losing)
			TRY(push_loss(recorder, cpu, trace->last_ns));
		if (cpu->event_count) {
			trace->first_ns = MIN(trace->first_ns, cpu->first_ns);
			latest_start_ns = MAX(latest_start_ns, cpu->first_ns);
		}
	}
	trace->whole_from_ns =
		recorder->overwritten && !trace->loss_count ? latest_start_ns : trace->first_ns;
	trace->has_waking = recorder->counts[EVENT_WAKING];
	trace->has_wakeups = recorder->counts[EVENT_WAKEUP] || trace->has_waking;
	trace->has_migrations = recorder->counts[EVENT_MIGRATE];
	/* A timer's interrupt is the waker that is most often mistaken for a task. */
	for (size_t i = FIRST_THREAD; i < trace->task_count && trace->has_interrupts; i++)
		trace->has_flags |=
			trace->tasks[i].interrupt == INTERRUPT_TIMER && !trace->tasks[i].soft;

	if (recorder->out_of_order && recorder->event_count)
		qsort(recorder->events.data, recorder->event_count, sizeof(struct sched_event),
		      by_time);
	if (recorder->out_of_order && trace->gpu_event_count)
		qsort(trace->gpu_events.data, trace->gpu_event_count, sizeof(struct gpu_event),
		      by_time_and_role);
	return NULL;
}
