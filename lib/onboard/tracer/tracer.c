/* The life of a tracer: start, stop, fork() and exit(). */
#include "onboard/tracer/clock.h"
#include "onboard/tracer/writer.h"

#include <errno.h>
#include <stdlib.h>

/* A hung disk, or a sample() that waits for the exiting thread, must not hang exit(). */
#define EXIT_PATIENCE_NS (10 * BPT_NS_PER_S)

struct bpt_tracer *bpt_tracers;
static bool exiting;

/* The child starts afresh, and gets a file only if it records: most just call exec. */
static void enter_child(void)
{
	for (struct bpt_tracer *tracer = bpt_tracers; tracer; tracer = tracer->next) {
		pthread_mutex_init(&tracer->removal_lock, NULL);
		bpt_writer_forget(tracer);
		bpt_threads_discard(tracer);
		tracer->forked = tracer->phase == BPT_RUNNING;
		tracer->lost = 0;
		tracer->error = 0;
		tracer->stopping = false;
		tracer->flushed = tracer->flushes;
	}
	bpt_unlock();
}

static bool watches_forks;

/* Not under bpt_lock(): fork() takes the C library's lock first, and ours second. */
static void watch_forks(void)
{
	watches_forks = pthread_atfork(bpt_lock, bpt_unlock, enter_child) == 0;
}

void bpt_continue_after_fork(struct bpt_tracer *tracer)
{
	if (!tracer->forked)
		return;
	tracer->forked = false;
	tracer->error = bpt_writer_start(tracer, true);
	if (tracer->error) {
		tracer->phase = BPT_STOPPED;
		bpt_types_refresh(tracer);
	}
}

struct bpt_tracer *bpt_create(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	static uint64_t serials;
	pthread_once(&once, watch_forks);
	bpt_lock();
	struct bpt_tracer *tracer = watches_forks ? calloc(1, sizeof(*tracer)) : NULL;
	if (tracer) {
		pthread_mutex_init(&tracer->removal_lock, NULL);
		tracer->serial = ++serials;
		tracer->next = bpt_tracers;
		bpt_tracers = tracer;
	}
	bpt_unlock();
	return tracer;
}

static struct bpt_tracer *default_tracer;

static void create_default(void)
{
	struct bpt_tracer *tracer = bpt_create();
	bpt_lock();
	if (tracer)
		tracer->starts_itself = true;
	default_tracer = tracer;
	bpt_unlock();
}

struct bpt_tracer *bpt_default(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	pthread_once(&once, create_default);
	return default_tracer;
}

void bpt_destroy(struct bpt_tracer *tracer)
{
	if (!tracer || bpt_stop(tracer) == -EDEADLK)
		return;
	bpt_lock();
	if (!exiting && tracer != default_tracer) {
		struct bpt_tracer **link = &bpt_tracers;
		while (*link != tracer)
			link = &(*link)->next;
		*link = tracer->next;
		bpt_threads_discard(tracer);
		bpt_dictionary_deinit(&tracer->dictionary);
		pthread_mutex_destroy(&tracer->removal_lock);
		free(tracer);
	}
	bpt_unlock();
}

static int start(struct bpt_tracer *tracer, const struct bpt_options *options)
{
	if (tracer->phase != BPT_IDLE || exiting)
		return -EALREADY;
	tracer->starts_itself = false;
	if (!bpt_threads_init())
		return -EAGAIN;
	int error = bpt_settings_init(&tracer->settings, options);
	if (!error)
		error = bpt_writer_start(tracer, false);
	if (error)
		return error;
	tracer->phase = BPT_RUNNING;
	bpt_types_refresh(tracer);
	return 0;
}

int bpt_start(struct bpt_tracer *tracer, const struct bpt_options *options)
{
	if (!tracer)
		return -EINVAL;
	bpt_lock();
	int error = start(tracer, options);
	bpt_unlock();
	return error;
}

void bpt_start_if_asked(struct bpt_tracer *tracer)
{
	if (tracer->starts_itself && !exiting && *bpt_settings_output() && start(tracer, NULL) != 0)
		bpt_warn("cannot trace to %s; the program goes on without it",
			 bpt_settings_output());
	tracer->starts_itself = false;
}

static bool on_writer_thread(const struct bpt_tracer *tracer)
{
	return tracer->joinable && pthread_equal(tracer->writer_thread, pthread_self());
}

/* Gives up bpt_lock() until the writer has answered something, or for a while. */
static void await_writer(struct bpt_tracer *tracer, unsigned flushed, int64_t deadline_ns)
{
	bpt_unlock();
	bpt_wait(&tracer->flushed, flushed, deadline_ns);
	bpt_lock();
}

static int stop(struct bpt_tracer *tracer, int64_t deadline_ns)
{
	if (on_writer_thread(tracer))
		return -EDEADLK;
	tracer->starts_itself = tracer->forked = false;
	tracer->stopping = tracer->writer != NULL;
	bpt_call_writer(tracer);
	while (tracer->writer) {
		if (bpt_clock_system_ns() >= deadline_ns)
			return -ETIMEDOUT;
		await_writer(tracer, tracer->flushed, deadline_ns);
	}
	if (tracer->phase == BPT_RUNNING) {
		tracer->phase = BPT_STOPPED;
		bpt_types_refresh(tracer);
	}
	if (tracer->joinable) {
		pthread_t thread = tracer->writer_thread;
		tracer->joinable = false;
		int cancel_state;
		bpt_unlock();
		pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
		pthread_join(thread, NULL);
		pthread_setcancelstate(cancel_state, NULL);
		bpt_lock();
	}
	return tracer->error;
}

int bpt_stop(struct bpt_tracer *tracer)
{
	if (!tracer)
		return 0;
	bpt_lock();
	tracer->final_sample = true;
	int error = stop(tracer, INT64_MAX);
	bpt_unlock();
	return error;
}

/* This runs after the program's exit handlers, so its sample() is not called any more. */
__attribute__((destructor(101))) static void stop_all(void)
{
	if (!bpt_lock_soon())
		return;
	exiting = true;
	int64_t deadline_ns = bpt_clock_system_ns() + EXIT_PATIENCE_NS;
	for (struct bpt_tracer *tracer = bpt_tracers; tracer; tracer = tracer->next)
		stop(tracer, deadline_ns);
	bpt_threads_deinit();
	bpt_unlock();
}

int bpt_flush(struct bpt_tracer *tracer)
{
	if (!tracer)
		return 0;
	bpt_lock();
	bool impossible = on_writer_thread(tracer);
	if (tracer->writer && !impossible) {
		unsigned ticket = ++tracer->flushes, flushed;
		bpt_call_writer(tracer);
		while (tracer->writer && (int)((flushed = tracer->flushed) - ticket) < 0)
			await_writer(tracer, flushed, INT64_MAX);
	}
	bpt_unlock();
	return impossible ? -EDEADLK : tracer->error;
}

static void set_paused(struct bpt_tracer *tracer, bool paused)
{
	if (!tracer)
		return;
	bpt_lock();
	if (tracer->paused != paused) {
		tracer->paused = paused;
		bpt_types_refresh(tracer);
		bpt_note_add(tracer, BPT_NOTE_STATE, 0, paused ? "paused" : "recording");
	}
	bpt_unlock();
}

void bpt_pause(struct bpt_tracer *tracer)
{
	set_paused(tracer, true);
}

void bpt_resume(struct bpt_tracer *tracer)
{
	set_paused(tracer, false);
}
