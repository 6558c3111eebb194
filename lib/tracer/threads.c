/* The recording side: each thread's way to its rings, from its first event to its end. */
#include "tracer/clock.h"
#include "tracer/state.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>

#define CACHED_TRACERS 4
#define NOT_INLINED __attribute__((noinline))

static _Thread_local struct local {
	struct bpt_clock clock;
	struct cached {
		uint64_t tracer_serial;
		struct bpt_thread *thread;
	} cache[CACHED_TRACERS];
	uint64_t owner;
} local;

static pthread_key_t end_key;
static bool has_end_key;

static void take_kernel_name(struct bpt_thread *thread)
{
	char name[16] = "";
	prctl(PR_GET_NAME, name);
	if (!thread->named && strcmp(name, thread->name) != 0) {
		memcpy(thread->name, name, sizeof(name));
		thread->name_serial = 0;
	}
}

static struct bpt_thread *find_own(struct bpt_tracer *tracer)
{
	struct bpt_thread *thread = local.owner ? tracer->threads : NULL;
	while (thread && thread->owner != local.owner)
		thread = thread->next;
	return thread;
}

/* A later destructor that records gets a new ring, and brings this one to run again. */
static void end_thread(void *unused)
{
	(void)unused;
	bpt_lock();
	for (struct bpt_tracer *tracer = bpt_tracers; tracer; tracer = tracer->next) {
		struct bpt_thread *thread = find_own(tracer);
		if (!thread)
			continue;
		take_kernel_name(thread);
		thread->ended = true;
		if (++tracer->ended_threads > 2 * BPT_KEPT_THREADS)
			bpt_call_writer(tracer);
	}
	memset(local.cache, 0, sizeof(local.cache));
	local.owner = 0;
	bpt_unlock();
}

bool bpt_threads_init(void)
{
	if (!has_end_key)
		has_end_key = pthread_key_create(&end_key, end_thread) == 0;
	return has_end_key;
}

/* After dlclose() the destructor's code is gone. */
void bpt_threads_deinit(void)
{
	if (has_end_key)
		pthread_key_delete(end_key);
	has_end_key = false;
}

static struct bpt_thread *join(struct bpt_tracer *tracer)
{
	static uint64_t owners;
	struct bpt_thread *thread = find_own(tracer);
	if (thread)
		return thread;
	if (!has_end_key || pthread_setspecific(end_key, &local) != 0)
		return NULL;
	thread = aligned_alloc(_Alignof(struct bpt_thread), sizeof(*thread));
	if (!thread)
		return NULL;
	if (!local.owner)
		local.owner = ++owners;
	*thread = (struct bpt_thread){ .next = tracer->threads,
				       .owner = local.owner,
				       .tid = bpt_thread_id() };
	take_kernel_name(thread);
	tracer->threads = thread;
	return thread;
}

static void thread_destroy(struct bpt_thread *thread)
{
	bpt_ring_unmap(&thread->ring);
	free(thread);
}

void bpt_threads_discard(struct bpt_tracer *tracer)
{
	for (struct bpt_thread *thread = tracer->threads, *next; thread; thread = next) {
		next = thread->next;
		thread_destroy(thread);
	}
	tracer->threads = NULL;
	tracer->ended_threads = 0;
	memset(local.cache, 0, sizeof(local.cache));
}

/* Returns the threads that it took off the list. */
static struct bpt_thread *remove_ended(struct bpt_tracer *tracer)
{
	struct bpt_thread *removed = NULL, *previous = NULL;
	unsigned ended = 0;
	for (struct bpt_thread *thread = tracer->threads, *next; thread; thread = next) {
		next = thread->next;
		const struct bpt_ring *ring = &thread->ring;
		bool unwritten = tracer->settings.output[0] && ring->passed < ring->offered;
		if (!thread->ended || ++ended <= BPT_KEPT_THREADS || unwritten) {
			previous = thread;
			continue;
		}
		if (previous)
			previous->next = next;
		else
			tracer->threads = next;
		tracer->ended_threads--;
		tracer->lost += ring->missed + ring->offered - ring->passed;
		thread->next = removed;
		removed = thread;
	}
	return removed;
}

void bpt_threads_reap(struct bpt_tracer *tracer)
{
	if (tracer->ended_threads <= BPT_KEPT_THREADS)
		return;
	pthread_mutex_lock(&tracer->removal_lock);
	bpt_lock();
	struct bpt_thread *removed = remove_ended(tracer);
	bpt_unlock();
	pthread_mutex_unlock(&tracer->removal_lock);
	for (struct bpt_thread *next; removed; removed = next) {
		next = removed->next;
		thread_destroy(removed);
	}
}

void bpt_name_thread(struct bpt_tracer *tracer, const char *name)
{
	if (!tracer || !name)
		return;
	bpt_lock();
	bpt_start_if_asked(tracer);
	/* Without a writer, nothing would ever free it. */
	struct bpt_thread *thread = tracer->phase == BPT_RUNNING ? join(tracer) : NULL;
	if (thread) {
		snprintf(thread->name, sizeof(thread->name), "%s", name);
		thread->named = true;
		thread->name_serial = 0;
	}
	bpt_unlock();
}

static struct bpt_thread *prepare_thread(struct bpt_tracer *tracer)
{
	bpt_lock();
	bpt_continue_after_fork(tracer);
	struct bpt_thread *thread = tracer->phase == BPT_RUNNING ? join(tracer) : NULL;
	if (thread && !thread->ring.mask)
		bpt_ring_map(&thread->ring, tracer->settings.ring_bytes,
			     tracer->settings.policy == BPT_DROP_NEWEST);
	if (!thread && tracer->phase == BPT_RUNNING)
		tracer->lost++;
	bpt_unlock();
	return thread;
}

int64_t bpt_now(void)
{
	struct bpt_clock *clock = &local.clock;
	int64_t now_ns = bpt_clock_extrapolate(clock);
	return now_ns ? now_ns : bpt_clock_anchor(clock);
}

static NOT_INLINED void emit_slowly(const struct bpt_type_entry *type, uint64_t label,
				    int64_t time_ns, const uint64_t *values, unsigned count)
{
	struct bpt_tracer *tracer = type->tracer;
	struct cached *cached = &local.cache[tracer->serial % CACHED_TRACERS];
	if (cached->tracer_serial != tracer->serial) {
		struct bpt_thread *thread = prepare_thread(tracer);
		if (!thread)
			return;
		*cached = (struct cached){ tracer->serial, thread };
	}
	struct bpt_ring *ring = &cached->thread->ring;
	if (!bpt_ring_has_room(ring, count)) {
		if (!bpt_ring_open_block(ring))
			return;
		bool quarter_filled = (ring->claimed & ring->mask >> 2) == 0;
		if (quarter_filled && tracer->settings.output[0])
			bpt_call_writer(tracer);
	}
	bpt_ring_store(ring, label, time_ns == BPT_NOW ? bpt_now() : time_ns, values, count);
}

void bpt_emit(const struct bpt_type *type, enum bpt_kind kind, uint32_t track, int64_t time_ns,
	      const uint64_t *values, unsigned count)
{
	const struct bpt_type_entry *entry = (const struct bpt_type_entry *)type;
	if (!__atomic_load_n(&type->on, __ATOMIC_RELAXED) || (unsigned)kind > BPT_RECORD)
		return;
	if (count > BPT_MAX_VALUES)
		count = BPT_MAX_VALUES;
	uint64_t label = bpt_label(entry->id, kind, track, count);
	const struct cached *cached = &local.cache[entry->tracer_serial % CACHED_TRACERS];
	if (__builtin_expect(cached->tracer_serial == entry->tracer_serial &&
				     bpt_ring_has_room(&cached->thread->ring, count) &&
				     (time_ns || (time_ns = bpt_clock_extrapolate(&local.clock))),
			     1))
		bpt_ring_store(&cached->thread->ring, label, time_ns, values, count);
	else
		emit_slowly(entry, label, time_ns, values, count);
}
