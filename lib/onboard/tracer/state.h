/* A tracer and its threads. Members that are not atomic need bpt_lock(), unless marked. */
#pragma once

#include "onboard/tracer/dictionary.h"
#include "onboard/tracer/host.h"
#include "onboard/tracer/ring.h"
#include "onboard/tracer/settings.h"

#include <pthread.h>

#define BPT_THREAD_NAME_BYTES 128
/* Queries still see this many threads that have ended. */
#define BPT_KEPT_THREADS 32

enum bpt_phase {
	BPT_IDLE,
	BPT_RUNNING,
	BPT_STOPPED
};

struct bpt_thread {
	struct bpt_ring ring;
	struct bpt_thread *next; /* newest first; see removal_lock */
	uint64_t owner;		 /* a number that, unlike the tid, is never reused */
	int32_t tid;
	atomic_bool ended;
	bool named; /* by the program, not the kernel */
	char name[BPT_THREAD_NAME_BYTES];
	uint64_t name_serials[BPT_OUTPUTS]; /* of the last files that got this name */
	int64_t written_ns; /* the writer's: the time of the last event that it took */
};

struct bpt_tracer {
	struct bpt_tracer *next;
	uint64_t serial; /* from 1, and never reused */
	enum bpt_phase phase;
	bool paused, starts_itself;
	bool forked;		      /* and has recorded nothing since, so has no writer yet */
	struct bpt_settings settings; /* constant once running */
	struct bpt_dictionary dictionary;

	/*
	 * Threads join at the front. Only the writer removes them, holding this lock and then
	 * bpt_lock(). So the writer, and whoever holds either lock, may walk the list.
	 */
	struct bpt_thread *_Atomic threads;
	pthread_mutex_t removal_lock;
	atomic_uint ended_threads;
	_Atomic uint64_t lost; /* by threads that were removed, and by a failed file */

	struct bpt_writer *writer; /* until its thread has finished */
	atomic_bool has_output;	   /* a file, or a window for now */
	pthread_t writer_thread;
	bool joinable;
	atomic_uint calls;	      /* a futex, on which the writer sleeps */
	atomic_uint flushes, flushed; /* asked for; and done, a futex */
	atomic_bool stopping, final_sample;
	atomic_int error; /* that ended the writing */
};

/* All tracers. */
extern struct bpt_tracer *bpt_tracers;

/* These need bpt_lock(). */
void bpt_start_if_asked(struct bpt_tracer *tracer);
void bpt_continue_after_fork(struct bpt_tracer *tracer);
bool bpt_threads_init(void);
void bpt_threads_deinit(void);
void bpt_threads_discard(struct bpt_tracer *tracer);

/* For the writer: frees threads that have ended and are no longer wanted. */
void bpt_threads_reap(struct bpt_tracer *tracer);

static inline void bpt_call_writer(struct bpt_tracer *tracer)
{
	tracer->calls++;
	bpt_wake(&tracer->calls);
}
