/* Where the readers of all layouts put the events they find, until the timelines can be built. */
#pragma once

#include "formats/ftrace/gpu_events.h"
#include "formats/ftrace/interrupts.h"
#include "formats/ftrace/markers.h"
#include "model/sched.h"

#include <string.h>

enum event_kind {
	EVENT_SWITCH,
	EVENT_WAKING,
	EVENT_WAKEUP,
	EVENT_WAKEUP_NEW,
	EVENT_MIGRATE,
	EVENT_BLOCK_REQUEST,  /* the running thread begins I/O */
	EVENT_BLOCKED_REASON, /* Android's: a sleep is for I/O */
	EVENT_LINE_ENTRY,     /* these six follow enum handler_kind */
	EVENT_SOFT_ENTRY,
	EVENT_VECTOR_ENTRY,
	EVENT_LINE_EXIT,
	EVENT_SOFT_EXIT,
	EVENT_VECTOR_EXIT,
	EVENT_LOSS, /* stands before the first event that survived */
	EVENT_KINDS
};

/* The kind that the kernel calls @name, or EVENT_KINDS. */
enum event_kind event_kind_find(const char *name, size_t length);

/* Whether its fields give a thread's name, id and priority. */
static inline bool event_names_task(enum event_kind kind)
{
	return kind <= EVENT_MIGRATE;
}

/* The name of the vector whose entry the kernel calls @name. */
static inline const char *event_vector_name(const char *name, size_t length)
{
	return interrupt_vector_name(name, length - strlen("_entry"));
}

struct sched_event {
	int64_t ns;
	union {
		struct {
			uint32_t task;	/* of a switch, the one that leaves */
			uint32_t other; /* the one that follows it, or the waker */
		};
		int64_t since_ns; /* of a loss: the CPU's previous event; INT64_MIN if none */
	};
	uint32_t order;	   /* in the file */
	uint32_t cpu : 13; /* of a wakeup or a migration, the target */
	uint32_t kind : 4;
	uint32_t leave : 3;
	int32_t priority : 12; /* of the one that follows */
};

struct recorded_cpu {
	int64_t first_ns, last_ns;
	uint64_t event_count;
	struct handlers handlers;
	bool losing; /* since its last event */
};

struct recorder {
	const char *name; /* of the input */
	struct sched_trace *trace;
	struct column events; /* struct sched_event */
	size_t event_count, event_room;
	uint64_t counts[EVENT_KINDS];
	struct recorded_cpu *cpus; /* SCHED_MAX_CPUS of them */
	struct markers markers;
	bool out_of_order;
	bool overwritten; /* the file says that its oldest events are gone, but not which */
	uint64_t idle_sleeps, backward_steps, broken_slices, odd_gpu_events;
};

struct recorder *recorder_create(const char *name);
void recorder_destroy(struct recorder *recorder);
DEFINE_AUTO(recorder)

void recorder_warn(struct recorder *recorder, const char *format, ...) PRINTF(2, 3);

/* What every event has. @cpu is less than SCHED_MAX_CPUS, and @ns at most EVENT_MAX_NS. */
struct event_head {
	int64_t ns;
	int32_t tid;
	uint16_t cpu;
	bool in_interrupt;
};
#define EVENT_MAX_NS (INT64_C(1) << 62)
#define EVENT_UNKNOWN_TID (-1)
#define EVENT_FLAGS_OF_INTERRUPT (0x08 | 0x10 | 0x40) /* hard, soft, not maskable */

/* A thread as an event's fields give it. The id is not negative. */
struct event_task {
	const char *name; /* need not end in a NUL */
	uint32_t name_length;
	int32_t tid, priority;
};

/* The fields of an event. Of a handler's entry, @task has the name, or as its id the softirq's
 * number. Of sched_blocked_reason it has the id, and the event is of interest only with io_wait. */
struct event_body {
	struct event_task task, next;
	uint16_t target_cpu;
	uint8_t kind, leave;
};

/* @cpu lost events after its last one: @count, or an unknown number if that is 0. */
void recorder_lose(struct recorder *recorder, unsigned cpu, uint64_t count);

/* Every event is added by one of these. The first takes those of no interest too, without @body. */
MUST_CHECK struct error *recorder_add(struct recorder *recorder, const struct event_head *head,
				      const struct event_body *body);
MUST_CHECK struct error *recorder_add_gpu(struct recorder *recorder, const struct event_head *head,
					  const struct gpu_kind *kind,
					  const struct gpu_values *values);

/* Puts the events in the order of their times, ties as they came. */
MUST_CHECK struct error *recorder_finish(struct recorder *recorder);
