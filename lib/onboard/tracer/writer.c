#include "onboard/tracer/writer.h"

#include "onboard/tracer/clock.h"
#include "onboard/tracer/journal.h"
#include "onboard/tracer/window.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>

struct timer {
	int64_t due_ns, period_ns;
};

struct bpt_writer {
	struct bpt_journal journal;
	struct bpt_window window;
	bool has_file, samples, tells_of_windows;
	struct timer write, sample, watch;
};

static atomic_uint writer_count;

static struct timer timer_start(int64_t now_ns, uint64_t period_ms)
{
	int64_t period_ns = period_ms * BPT_NS_PER_MS;
	return (struct timer){ now_ns + period_ns, period_ns };
}

/* Keeps the beat, and skips the turns that it has missed. */
static bool timer_fires(struct timer *timer, int64_t now_ns)
{
	if (now_ns < timer->due_ns)
		return false;
	timer->due_ns += ((now_ns - timer->due_ns) / timer->period_ns + 1) * timer->period_ns;
	return true;
}

static int64_t next_due_ns(const struct bpt_writer *writer)
{
	int64_t due_ns = writer->watch.due_ns;
	if (writer->write.due_ns < due_ns)
		due_ns = writer->write.due_ns;
	return writer->samples && writer->sample.due_ns < due_ns ? writer->sample.due_ns : due_ns;
}

static void answer_flushes(struct bpt_tracer *tracer, unsigned flushes)
{
	tracer->flushed = flushes;
	bpt_wake(&tracer->flushed);
}

static void open_window(struct bpt_tracer *tracer, struct bpt_writer *writer)
{
	const struct bpt_settings *settings = &tracer->settings;
	bpt_lock();
	tracer->has_output = true;
	bpt_unlock();
	/* What is older stays out. A ring that was full goes on losing until the first has emptied
	 * it. */
	for (int pass = 0; pass < 2; pass++)
		bpt_journal_write(&writer->journal, 0);
	bpt_window_prepare(&writer->window, &writer->journal.outputs[BPT_WINDOW].sink);
	bpt_journal_begin(&writer->journal, BPT_WINDOW);
	if (writer->tells_of_windows)
		settings->window(settings->sample_data, true);
}

static void close_window(struct bpt_tracer *tracer, struct bpt_writer *writer)
{
	bpt_journal_end(&writer->journal, BPT_WINDOW);
	bpt_window_finish(&writer->window);
	tracer->has_output = writer->has_file;
}

static void attend_to_window(struct bpt_tracer *tracer, struct bpt_writer *writer, int64_t now_ns)
{
	bool is_open = writer->journal.outputs[BPT_WINDOW].is_open;
	if (bpt_window_is_wanted(&writer->window, is_open, now_ns) == is_open)
		return;
	if (!is_open) {
		open_window(tracer, writer);
		return;
	}
	if (writer->tells_of_windows)
		tracer->settings.window(tracer->settings.sample_data, false);
	close_window(tracer, writer);
}

static void serve(struct bpt_tracer *tracer, struct bpt_writer *writer)
{
	const struct bpt_settings *settings = &tracer->settings;
	for (unsigned answered = 0;; bpt_wait(&tracer->calls, answered, next_due_ns(writer))) {
		unsigned calls = tracer->calls;
		int64_t now_ns = bpt_clock_system_ns();
		/* A process lives while any thread does, and ours must not be the reason. */
		if (timer_fires(&writer->watch, now_ns) && bpt_host_has_left(writer_count))
			tracer->stopping = true;
		if (tracer->stopping)
			return;
		if (writer->samples && timer_fires(&writer->sample, now_ns))
			settings->sample(settings->sample_data);
		attend_to_window(tracer, writer, now_ns);
		if (!timer_fires(&writer->write, now_ns) && calls == answered)
			continue;
		answered = calls;
		unsigned flushes = tracer->flushes;
		bool flushing = flushes != tracer->flushed;
		if (tracer->has_output)
			bpt_journal_write(&writer->journal,
					  flushing ? 0 : settings->margin_ms * BPT_NS_PER_MS);
		bpt_threads_reap(tracer);
		if (flushing)
			answer_flushes(tracer, flushes);
	}
}

static void writer_destroy(struct bpt_tracer *tracer)
{
	if (tracer->writer->has_file)
		bpt_sink_close(&tracer->writer->journal.outputs[BPT_OWN_FILE].sink);
	bpt_window_deinit(&tracer->writer->window);
	free(tracer->writer);
	tracer->writer = NULL;
	writer_count--;
}

static void *run(void *data)
{
	struct bpt_writer *writer = data;
	struct bpt_tracer *tracer = writer->journal.tracer;
	prctl(PR_SET_NAME, "boardprof");
	if (writer->has_file)
		bpt_journal_begin(&writer->journal, BPT_OWN_FILE);
	serve(tracer, writer);
	if (writer->samples && tracer->final_sample)
		tracer->settings.sample(tracer->settings.sample_data);

	bpt_lock();
	tracer->phase = BPT_STOPPED;
	bpt_types_refresh(tracer);
	bpt_unlock();
	if (writer->journal.outputs[BPT_WINDOW].is_open)
		close_window(tracer, writer);
	if (writer->has_file)
		bpt_journal_end(&writer->journal, BPT_OWN_FILE);
	bpt_lock();
	writer_destroy(tracer);
	answer_flushes(tracer, ++tracer->flushes);
	bpt_unlock();
	return NULL;
}

/* The thread takes none of the host's signals, and those that its writes raise die with it. */
static int start_thread(struct bpt_tracer *tracer)
{
	sigset_t all, mask;
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &mask);
	int error = pthread_create(&tracer->writer_thread, NULL, run, tracer->writer);
	pthread_sigmask(SIG_SETMASK, &mask, NULL);
	tracer->joinable = !error;
	if (error)
		bpt_warn("cannot start a thread; the program goes on without tracing");
	return -error;
}

int bpt_writer_start(struct bpt_tracer *tracer, bool child)
{
	const struct bpt_settings *settings = &tracer->settings;
	struct bpt_writer *writer = calloc(1, sizeof(*writer));
	if (!writer)
		return -ENOMEM;
	int64_t now_ns = bpt_clock_system_ns();
	writer->journal.tracer = tracer;
	writer->journal.start_ns = now_ns;
	tracer->has_output = writer->has_file = settings->output[0];
	writer->tells_of_windows = settings->window && !child;
	writer->samples = settings->sample && !child;
	writer->write = timer_start(now_ns, settings->interval_ms);
	writer->sample = timer_start(now_ns, settings->sample_ms);
	writer->watch = timer_start(now_ns, 1000);
	tracer->writer = writer;
	writer_count++;
	struct bpt_sink *sink = &writer->journal.outputs[BPT_OWN_FILE].sink;
	int error = writer->has_file ? bpt_sink_open(sink, settings, child) : 0;
	bpt_window_init(&writer->window, settings->producer, tracer->serial);
	if (!error)
		error = start_thread(tracer);
	if (error)
		writer_destroy(tracer);
	return error;
}

void bpt_writer_forget(struct bpt_tracer *tracer)
{
	if (tracer->writer)
		writer_destroy(tracer);
	tracer->joinable = false;
}
