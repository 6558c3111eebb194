/* Scenarios whose outcome is in the files that they leave. */
#include "host.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>

void record_numbered(const struct bpt_type *type, uint64_t first, uint64_t count)
{
	for (uint64_t number = first; number < first + count; number++) {
		uint64_t values[BPT_MAX_VALUES];
		for (unsigned i = 0; i < BPT_MAX_VALUES; i++)
			values[i] = number * (i + 1);
		bpt_record(type, BPT_THREAD, BPT_NOW, values, 1 + number % BPT_MAX_VALUES);
	}
}

static void record(uint64_t first, uint64_t count)
{
	record_numbered(BPT_TYPE("numbered"), first, count);
}

static void every_kind(void)
{
	struct bpt_tracer *tracer = bpt_default();
	struct bpt_type *work = bpt_register(tracer, "work", NULL);
	CHECK(work == BPT_TYPE("work"));
	uint32_t gpu = bpt_intern(tracer, "gpu"), video = bpt_intern(tracer, "vidéo");
	CHECK(gpu == 1 && video == 2 && bpt_intern(tracer, "gpu") == gpu);
	bpt_name_thread(tracer, "a name of more than fifteen letters");
	CHECK(bpt_note(tracer, "caps", video, "old") == 0);
	CHECK(bpt_note(tracer, "caps", video, "new") == 0);

	errno = EDOM;
	bpt_begin_flow(work, 7);
	CHECK(errno == EDOM);
	bpt_packet_in(work, video, INT64_MIN, 1);
	{
		BPT_SCOPE("inner");
		bpt_instant(BPT_TYPE("mark"));
	}
	bpt_packet_out(work, video, INT64_MAX, 2);
	bpt_end_flow(work, UINT64_MAX);
	bpt_span_at(BPT_TYPE("draw"), gpu, 1000, 1500, 8, 9);
	bpt_counter(BPT_TYPE("depth"), -3);
	bpt_counter_real(BPT_TYPE("load"), 0.5);
	bpt_record(bpt_register(tracer, "push", "bytes,pts"), video, 2000, (uint64_t[]){ 4, 5 }, 2);

	bpt_mute(work, true);
	bpt_pause(tracer);
	bpt_instant(BPT_TYPE("while paused"));
	bpt_resume(tracer);
	bpt_instant(work);
	bpt_mute(work, false);
	bpt_instant(work);
}

static void *record_many(void *count)
{
	record(0, *(int *)count);
	return NULL;
}

static void flood(void)
{
	int count = 10000;
	pthread_t threads[] = { spawn(record_many, &count), spawn(record_many, &count) };
	for (int i = 0; i < 2; i++)
		pthread_join(threads[i], NULL);
	int error = bpt_stop(bpt_default());
	printf("%d %" PRIu64 "\n", -error, bpt_lost(bpt_default()));
}

static pthread_key_t late_key;

static void record_late(void *unused)
{
	(void)unused;
	record(3, 1);
}

static void *visit_briefly(void *unused)
{
	pthread_setspecific(late_key, &late_key);
	record(0, 3);
	return unused;
}

static void count_event(const struct bpt_event *event, void *count)
{
	(void)event;
	++*(int *)count;
}

static void churn(void)
{
	record(0, 4);
	pthread_key_create(&late_key, record_late);
	for (int i = 0; i < 299; i++)
		pthread_join(spawn(visit_briefly, NULL), NULL);
	bpt_flush(bpt_default());
	int visible = 0;
	bpt_query_events(bpt_default(), 0, INT64_MAX, count_event, &visible);
	CHECK(visible == 4 + 32 / 2 * 4); /* a visitor had two rings; all but 32 are freed */
}

static sem_t stalled, released;

static void stall_once(void *unused)
{
	(void)unused;
	static bool done;
	if (!done) {
		done = true;
		sem_post(&stalled);
		sem_wait(&released);
	}
}

/* The writer is held up while the ring runs over. */
static void stall(void)
{
	sem_init(&stalled, 0, 0);
	sem_init(&released, 0, 0);
	struct bpt_tracer *tracer = bpt_default();
	CHECK(bpt_start(tracer, OPTIONS(.sample = stall_once, .sample_ms = 1)) == 0);
	sem_wait(&stalled);
	bpt_note(tracer, "early", 0, "survives");
	record(0, 9990);
	uint64_t lost = bpt_lost(tracer);
	sem_post(&released);
	CHECK(bpt_flush(tracer) == 0 && bpt_lost(tracer) == lost);
	record(9990, 10);
	printf("%" PRIu64 "\n", lost);
}

static void rotate(void)
{
	struct bpt_tracer *tracer = bpt_default();
	CHECK(bpt_start(tracer, OPTIONS(.interval_ms = 1000000)) == 0);
	CHECK(chdir("/") == 0);
	bpt_name_thread(tracer, "turner");
	bpt_note(tracer, "caps", bpt_intern(tracer, "pad"), "old");
	bpt_note(tracer, "caps", bpt_intern(tracer, "pad"), "new");
	for (int i = 0; i < 10; i++) {
		record(i * 10, 10);
		CHECK(bpt_flush(tracer) == 0 && bpt_flush(tracer) == 0);
	}
}

static void count_sample(void *samples)
{
	CHECK(bpt_flush(bpt_default()) == -EDEADLK);
	sem_post(samples);
}

/* No flush: what arrives was written periodically. */
static void get_killed(void)
{
	sem_t samples;
	sem_init(&samples, 0, 0);
	const struct bpt_options *options =
		OPTIONS(.interval_ms = 1, .sample = count_sample, .sample_data = &samples);
	CHECK(bpt_start(bpt_default(), options) == 0);
	bpt_span_at(BPT_TYPE("old"), BPT_THREAD, 1, 2, 0, 0);
	record(0, 100);
	while (sem_trywait(&samples) == 0)
		;
	for (int i = 0; i < 3; i++)
		sem_wait(&samples);
	raise(SIGKILL);
}

static atomic_bool finished;

static void *keep_busy(void *started)
{
	sem_post(started);
	while (!finished) {
		bpt_intern(bpt_default(), "busy");
		bpt_lost(bpt_default());
	}
	return NULL;
}

static void forks(void)
{
	/*
	 * Unlike the C library, GCC's AddressSanitizer lets a child inherit its allocator locked,
	 * and it allocates as a thread starts. So the writer and the busy thread get going first.
	 */
	CHECK(bpt_start(bpt_default(), NULL) == 0 && bpt_flush(bpt_default()) == 0);
	sem_t started;
	sem_init(&started, 0, 0);
	pthread_t busy = spawn(keep_busy, &started);
	sem_wait(&started);
	record(0, 5);
	for (int i = 0; i < 10; i++) {
		pid_t child = fork();
		if (child == 0) {
			record(100, i % 2 * i); /* the even ones record nothing */
			CHECK(bpt_lost(bpt_default()) == 0 && bpt_stop(bpt_default()) == 0);
			_exit(0);
		}
		int status;
		CHECK(waitpid(child, &status, 0) == child && status == 0);
	}
	finished = true;
	pthread_join(busy, NULL);
	record(5, 5);
}

static void two_tracers(void)
{
	record(0, 1);
	struct bpt_tracer *other = bpt_create();
	struct bpt_type *type = bpt_register(other, "other", NULL);
	CHECK(!bpt_is_on(type) && bpt_start(other, OPTIONS(.producer = "Plugin")) == -EINVAL);
	CHECK(bpt_start(other, &(struct bpt_options){ 0 }) == -EINVAL);
	struct {
		struct bpt_options known;
		uint64_t newer;
	} options = { { .size = sizeof(options), .producer = "plugin" }, 1 };
	CHECK(bpt_start(other, &options.known) == -ENOTSUP);
	options.newer = 0;
	CHECK(bpt_start(other, &options.known) == 0 && bpt_start(other, NULL) == -EALREADY);
	for (int i = 0; i < 10; i++) {
		record(i + 1, 1);
		record_numbered(type, i, 1);
	}
	bpt_destroy(other);
	record(11, 1);
	record_numbered(bpt_register(NULL, "nowhere", NULL), 0, 1);
}

/* As a daemon does. */
static void close_everything(void)
{
	record(0, 1);
	bpt_flush(bpt_default());
	for (int fd = 3; fd < 64; fd++)
		close(fd);
	int own = open("own", O_WRONLY | O_CREAT, 0666);
	record(1, 1);
	CHECK(bpt_stop(bpt_default()) == -EBADF && write(own, "mine", 4) == 4);
}

static void leave_main(void)
{
	record(0, 1);
	pthread_exit(NULL);
}

static void *record_for_ever(void *started)
{
	record(0, 1);
	sem_post(started);
	for (uint64_t i = 1; !finished; i++) {
		record(i, 1);
		usleep(10);
	}
	return NULL;
}

static void exit_while_recording(void)
{
	static sem_t started;
	sem_init(&started, 0, 0);
	pthread_detach(spawn(record_for_ever, &started));
	sem_wait(&started);
}

static void long_note(void)
{
	size_t limit = 16 << 20;
	char *text = calloc(limit + 2, 1);
	CHECK(text && bpt_start(bpt_default(), NULL) == 0);
	memset(text, 'x', limit + 1);
	CHECK(bpt_note(bpt_default(), "graph", 0, text) == -ENOMEM);
	CHECK(bpt_note(bpt_default(), "graph", 0, text + 1) == 0);
	free(text);
}

static const struct {
	const char *name;
	void (*run)(void);
} scenarios[] = {
	{ "every-kind", every_kind },
	{ "flood", flood },
	{ "churn", churn },
	{ "stall", stall },
	{ "rotate", rotate },
	{ "kill", get_killed },
	{ "forks", forks },
	{ "two-tracers", two_tracers },
	{ "close-everything", close_everything },
	{ "leave-main", leave_main },
	{ "exit-while-recording", exit_while_recording },
	{ "long-note", long_note },
	{ "ask-windows", ask_windows },
	{ "ask-rings", ask_rings },
	{ "ask-while-recording", ask_while_recording },
	{ "pace", pace },
	{ "read-clock", read_clock },
};

int main(int argc, char **argv)
{
	for (size_t i = 0; argc == 2 && i < sizeof(scenarios) / sizeof(scenarios[0]); i++) {
		if (strcmp(argv[1], scenarios[i].name) == 0) {
			scenarios[i].run();
			return 0;
		}
	}
	return 2;
}
