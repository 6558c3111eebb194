/* The recording side: each thread's way to its rings, from its first event to its end. */
#include "onboard/tracer/clock.h"
#include "onboard/tracer/state.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>

#define INLINED inline __attribute__((always_inline))
#define LIKELY(condition) __builtin_expect(condition, 1)
#define NOT_INLINED __attribute__((noinline))

/*
 * On x86-64 the default model makes each access a call. Elsewhere it is cheap, and static TLS is
 * scarce enough that asking for some can make dlopen() fail.
 */
#if defined(__x86_64__) && defined(__GLIBC__)
#define TLS_MODEL __attribute__((tls_model("initial-exec")))
#else
#define TLS_MODEL
#endif

struct event_route {
	uint64_t tracer_serial;
	struct bpt_ring *ring;
};

static _Thread_local TLS_MODEL struct local {
	struct bpt_clock clock;
	struct event_route route, other_route; /* for the last two tracers */
	/* The short cut for bpt_emit_plain_() and bpt_emit_value_(), through the route's ring. */
	uint64_t limit;	  /* a head below this has room; 0 where the counter is not in use */
	uintptr_t origin; /* where position 0 would lie, seen from the open block */
	uint64_t owner;
} local;

static void forget_routes(void)
{
	local.route = local.other_route = (struct event_route){ 0 };
}

static pthread_key_t end_key;
static bool has_end_key;

static void take_kernel_name(struct bpt_thread *thread)
{
	char name[16] = "";
	prctl(PR_GET_NAME, name);
	if (!thread->named && strcmp(name, thread->name) != 0) {
		memcpy(thread->name, name, sizeof(name));
		memset(thread->name_serials, 0, sizeof(thread->name_serials));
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
		bpt_ring_close_block(&thread->ring);
		thread->ended = true;
		if (++tracer->ended_threads > 2 * BPT_KEPT_THREADS)
			bpt_call_writer(tracer);
	}
	forget_routes();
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
	forget_routes();
}

/* Returns the threads that it took off the list. */
static struct bpt_thread *remove_ended(struct bpt_tracer *tracer)
{
	struct bpt_thread *removed = NULL, *previous = NULL;
	unsigned ended = 0;
	for (struct bpt_thread *thread = tracer->threads, *next; thread; thread = next) {
		next = thread->next;
		const struct bpt_ring *ring = &thread->ring;
		bool unwritten = tracer->has_output && ring->passed < ring->offered;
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
		memset(thread->name_serials, 0, sizeof(thread->name_serials));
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
	return bpt_clock_now(&local.clock);
}

static struct bpt_ring *find_ring(struct bpt_tracer *tracer)
{
	if (local.route.tracer_serial == tracer->serial)
		return local.route.ring;
	struct event_route route = local.other_route;
	if (route.tracer_serial != tracer->serial) {
		struct bpt_thread *thread = prepare_thread(tracer);
		if (!thread)
			return NULL;
		route = (struct event_route){ tracer->serial, &thread->ring };
	}
	local.other_route = local.route;
	local.route = route;
	local.limit = 0;
	return route.ring;
}

static NOT_INLINED void emit_slowly(const struct bpt_type_entry *type, uint64_t label,
				    int64_t time_ns, const uint64_t *values)
{
	unsigned count = BPT_LABEL_WORDS(label) - BPT_EVENT_WORDS;
	struct bpt_tracer *tracer = type->tracer;
	struct bpt_ring *ring = find_ring(tracer);
	if (!ring)
		return;
	uint64_t head;
	while (!bpt_ring_has_room(ring, count, &head)) {
		if (!bpt_ring_open_block(ring))
			return;
		bool quarter_filled = (ring->claimed & ring->mask >> 2) == 0;
		if (quarter_filled && tracer->has_output)
			bpt_call_writer(tracer);
	}
	bpt_ring_store(ring, head, bpt_ring_place(ring, head), label,
		       time_ns == BPT_NOW ? bpt_now() : time_ns, values, count);
}

static INLINED bool is_ready(const struct bpt_type_entry *type, unsigned count, uint64_t *head)
{
	return LIKELY(local.route.tracer_serial == type->tracer_serial) &&
	       LIKELY(bpt_ring_has_room(local.route.ring, count, head));
}

/*
 * The rest is shaped for the compiler: whatever is unusual ends in a tail call, so the usual path
 * needs no stack frame.
 */
static NOT_INLINED void emit_value_slowly(const struct bpt_type_entry *type, uint64_t label,
					  uint64_t value)
{
	emit_slowly(type, label, BPT_NOW, &value);
}

static NOT_INLINED void emit_without_short_cut(const struct bpt_type_entry *type, uint64_t label,
					       uint64_t value)
{
	uint64_t head;
	if (!is_ready(type, 1, &head)) {
		emit_value_slowly(type, label, value);
		return;
	}
	struct bpt_ring *ring = local.route.ring;
	_Atomic uint64_t *words = bpt_ring_place(ring, head);
	int64_t time_ns = bpt_clock_now(&local.clock);
	if (local.clock.window_ticks) {
		local.limit = ring->claimed - BPT_EVENT_WORDS;
		local.origin = (uintptr_t)words - head * sizeof(*words);
	}
	if (BPT_LABEL_WORDS(label) == BPT_EVENT_WORDS)
		bpt_ring_store(ring, head, words, label, time_ns, NULL, 0);
	else
		bpt_ring_store(ring, head, words, label, time_ns, &value, 1);
}

static INLINED void emit_now(const struct bpt_type *type, unsigned kind, uint64_t value,
			     unsigned count)
{
	const struct bpt_type_entry *entry = (const struct bpt_type_entry *)type;
	uint32_t label = entry->label + BPT_LABEL_OF(kind, count);
	if (LIKELY(local.route.tracer_serial == entry->tracer_serial)) {
		struct bpt_ring *ring = local.route.ring;
		uint64_t head = atomic_load_explicit(&ring->head, memory_order_relaxed);
		int64_t time_ns;
		if (LIKELY(head < local.limit && bpt_clock_extrapolate(&local.clock, &time_ns))) {
			/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
			void *words = (void *)(local.origin + head * sizeof(uint64_t));
			bpt_ring_store(ring, head, words, label, time_ns, &value, count);
			return;
		}
	}
	emit_without_short_cut(entry, label, value);
}

void bpt_emit_plain_(const struct bpt_type *type, enum bpt_kind kind)
{
	emit_now(type, kind, 0, 0);
}

void bpt_emit_value_(const struct bpt_type *type, enum bpt_kind kind, uint64_t value)
{
	emit_now(type, kind, value, 1);
}

void bpt_emit(const struct bpt_type *type, enum bpt_kind kind, uint32_t track, int64_t time_ns,
	      const uint64_t *values, unsigned count)
{
	const struct bpt_type_entry *entry = (const struct bpt_type_entry *)type;
	if (!LIKELY(__atomic_load_n(&type->on, __ATOMIC_RELAXED) && (unsigned)kind <= BPT_RECORD))
		return;
	if (count > BPT_MAX_VALUES)
		count = BPT_MAX_VALUES;
	uint64_t head, label = (uint64_t)track << 32 | (entry->label + BPT_LABEL_OF(kind, count));
	int64_t now_ns = time_ns;
	struct bpt_ring *ring = local.route.ring;
	if (is_ready(entry, count, &head) &&
	    (time_ns != BPT_NOW ||
	     (local.clock.window_ticks && bpt_clock_extrapolate(&local.clock, &now_ns))))
		bpt_ring_store(ring, head, bpt_ring_place(ring, head), label, now_ns, values,
			       count);
	else
		emit_slowly(entry, label, time_ns, values);
}
