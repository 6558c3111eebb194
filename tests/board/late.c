/*
 * A periodic thread that is made late on purpose, for why-late. It needs root and two CPUs.
 *
 *	late healthy|hog|inversion|locks|storm|io
 *
 * "control" wakes every 50 ms, takes a lock and works for 1 ms. It prints when each cycle that
 * overran its period was due and when it ended, in nanoseconds of CLOCK_MONOTONIC.
 */
#include <err.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/timerfd.h>
#include <unistd.h>

#define MS INT64_C(1000000)
#define PERIOD_NS (50 * MS)
#define PLANT_NS (250 * MS)
#define QUIET_CYCLES 8 /* before the plant, and after it */
#define STORM_WAITERS 200000
#define SLOW_DISK "/dev/vda"

static pthread_mutex_t outer = PTHREAD_MUTEX_INITIALIZER, inner = PTHREAD_MUTEX_INITIALIZER;
static sem_t begin, go_on;
static atomic_bool over;
static int timer;

static int64_t now_ns(void)
{
	struct timespec time;
	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000 * MS + time.tv_nsec;
}

static struct timespec timespec_of(int64_t ns)
{
	return (struct timespec){ ns / (1000 * MS), ns % (1000 * MS) };
}

static void sleep_until(int64_t ns)
{
	struct timespec time = timespec_of(ns);
	clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &time, NULL);
}

static void work(int64_t ns)
{
	for (int64_t end_ns = now_ns() + ns; now_ns() < end_ns;)
		;
}

static void become(const char *name, int priority, int cpu)
{
	cpu_set_t cpus;
	CPU_ZERO(&cpus);
	CPU_SET(cpu, &cpus);
	pthread_setname_np(pthread_self(), name);
	if (sched_setaffinity(0, sizeof(cpus), &cpus) ||
	    sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ priority }))
		err(1, "%s", name);
}

static void hog(void)
{
	sleep_until(now_ns() + PERIOD_NS / 2);
	work(PLANT_NS);
}

static void logger(void)
{
	pthread_mutex_lock(&outer);
	sem_post(&go_on);
	pthread_mutex_unlock(&outer);
}

static void medium(void)
{
	work(PLANT_NS);
}

static void flusher(void)
{
	pthread_mutex_lock(&inner);
	sem_post(&go_on);
	work(PLANT_NS);
	pthread_mutex_unlock(&inner);
}

static void cache(void)
{
	pthread_mutex_lock(&outer);
	pthread_mutex_lock(&inner);
	pthread_mutex_unlock(&inner);
	pthread_mutex_unlock(&outer);
}

/* The interrupt of one timer goes through all who wait for it, and control's timer waits for that.
 */
static void poller(void)
{
	static struct pollfd waiters[STORM_WAITERS];
	if (setrlimit(RLIMIT_NOFILE, &(struct rlimit){ STORM_WAITERS, STORM_WAITERS }))
		err(1, "setrlimit");
	timer = timerfd_create(CLOCK_MONOTONIC, 0);
	for (size_t i = 0; i < STORM_WAITERS; i++)
		waiters[i] = (struct pollfd){ timer, POLLIN };
	sem_post(&go_on);
	poll(waiters, STORM_WAITERS, -1);
}

/* It has the lower priority, and so runs when the poller waits. A timer fires where it is set. */
static void alarm_clock(void)
{
	become("alarm", 10, 1);
	int64_t ns = (now_ns() / PERIOD_NS + 2) * PERIOD_NS - 5 * MS;
	timerfd_settime(timer, TFD_TIMER_ABSTIME,
			&(struct itimerspec){ .it_value = timespec_of(ns) }, NULL);
}

static void reader(void)
{
	static _Alignas(4096) char block[4096];
	int fd = open(SLOW_DISK, O_RDONLY | O_DIRECT);
	pthread_mutex_lock(&outer);
	if (read(fd, block, sizeof(block)) < 0)
		err(1, SLOW_DISK);
	pthread_mutex_unlock(&outer);
}

static void nothing(void)
{
}

static const struct actor {
	const char *plant, *name;
	int priority, cpu;
	void (*act)(void);
	sem_t *cue;
} actors[] = {
	{ "healthy", "bystander", 10, 1, nothing, &begin },
	{ "hog", "hog", 90, 1, hog, &begin },
	{ "inversion", "logger", 10, 1, logger, &begin },
	{ "inversion", "medium", 50, 1, medium, &go_on },
	{ "locks", "flusher", 10, 1, flusher, &begin },
	{ "locks", "cache", 20, 1, cache, &go_on },
	{ "storm", "poller", 20, 0, poller, &begin },
	{ "storm", "alarm", 10, 0, alarm_clock, &go_on },
	{ "io", "reader", 10, 1, reader, &begin },
};

static void *play(void *argument)
{
	const struct actor *actor = argument;
	become(actor->name, actor->priority, actor->cpu);
	sem_wait(actor->cue);
	actor->act();
	if (actor->cue == &begin)
		over = true;
	pause();
	return NULL;
}

static void *control(void *unused)
{
	become("control", 80, 1);
	int64_t due_ns = now_ns() / PERIOD_NS * PERIOD_NS;
	for (int cycle = 0, left = QUIET_CYCLES; left; cycle++, left -= over) {
		sleep_until(due_ns += PERIOD_NS);
		pthread_mutex_lock(&outer);
		work(MS);
		pthread_mutex_unlock(&outer);
		if (cycle == QUIET_CYCLES)
			sem_post(&begin);
		int64_t end_ns = now_ns();
		if (end_ns - due_ns > PERIOD_NS)
			printf("%" PRId64 " %" PRId64 "\n", due_ns, end_ns);
		due_ns = now_ns() / PERIOD_NS * PERIOD_NS;
	}
	return unused;
}

int main(int argc, char **argv)
{
	static char buffer[BUFSIZ];
	setvbuf(stdout, buffer, _IOFBF, sizeof(buffer));
	sem_init(&begin, 0, 0);
	sem_init(&go_on, 0, 0);
	pthread_t thread;
	bool known = false;
	for (size_t i = 0; argc == 2 && i < sizeof(actors) / sizeof(*actors); i++) {
		if (!strcmp(argv[1], actors[i].plant))
			known = !pthread_create(&thread, NULL, play, (void *)&actors[i]);
	}
	if (!known)
		errx(2, "usage: late healthy|hog|inversion|locks|storm|io");
	pthread_create(&thread, NULL, control, NULL);
	return pthread_join(thread, NULL);
}
