/* Prints "NAME NANOSECONDS" lines: thread CPU time for each event, as medians of many bursts. */
#include <boardprof_tracer.h>

#include "onboard/tracer/clock.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define ROUNDS 201
#define BURST 20000
#define REPEAT(events, statement)                                                                  \
	for (int i = 0; i < BURST; i += (events)) {                                                \
		statement;                                                                         \
	}

static const struct bpt_type *on, *off;
static pthread_barrier_t barrier;

static int64_t read_ns(clockid_t clock)
{
	struct timespec now;
	clock_gettime(clock, &now);
	return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

static void keep(uint64_t value)
{
	__asm__ volatile("" : : "r"(value));
}

static void counter_reads(void)
{
	REPEAT(1, keep(bpt_clock_ticks()))
}

static void system_reads(void)
{
	REPEAT(1, keep(read_ns(CLOCK_MONOTONIC)))
}

static void spans(void)
{
	REPEAT(2, bpt_begin(on); bpt_end(on))
}

static void flows(void)
{
	REPEAT(2, bpt_begin_flow(on, i); bpt_end_flow(on, i))
}

static void given_times(void)
{
	REPEAT(1, bpt_span_at(on, BPT_THREAD, i + 1, i + 2, 0, 0))
}

static void turned_off(void)
{
	REPEAT(2, bpt_begin(off); bpt_end(off))
}

static void branches(void)
{
	static volatile int flag;
	REPEAT(2, if (flag) abort(); if (flag) abort())
}

static struct task {
	const char *name;
	void (*burst)(void);
	double event_ns[ROUNDS];
} tasks[] = {
	{ "counter", counter_reads },
	{ "system", system_reads },
	{ "span", spans },
	{ "flow", flows },
	{ "given", given_times },
	{ "off", turned_off },
	{ "branch", branches },
	{ "two-counter", counter_reads },
	{ "two-span", spans },
};
#define TASK_COUNT (sizeof(tasks) / sizeof(tasks[0]))

static bool is_for_two(const struct task *task)
{
	return strncmp(task->name, "two-", 4) == 0;
}

/* Its bursts are longer, so that they cover the measured ones. */
static void *second_thread(void *unused)
{
	for (int round = 0; round < ROUNDS; round++) {
		for (struct task *task = tasks; task < tasks + TASK_COUNT; task++) {
			if (!is_for_two(task))
				continue;
			pthread_barrier_wait(&barrier);
			for (int i = 0; i < 3; i++)
				task->burst();
			pthread_barrier_wait(&barrier);
		}
	}
	return unused;
}

static double time_burst(const struct task *task)
{
	if (is_for_two(task))
		pthread_barrier_wait(&barrier);
	task->burst();
	int64_t start_ns = read_ns(CLOCK_THREAD_CPUTIME_ID);
	task->burst();
	int64_t spent_ns = read_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns;
	if (is_for_two(task))
		pthread_barrier_wait(&barrier);
	return (double)spent_ns / BURST;
}

static int compare(const void *a, const void *b)
{
	return (*(const double *)a > *(const double *)b) -
	       (*(const double *)a < *(const double *)b);
}

/* What the background thread takes to encode and write an event. */
static double writing_ns(void)
{
	bpt_flush(bpt_default());
	int64_t start_ns = read_ns(CLOCK_PROCESS_CPUTIME_ID) - read_ns(CLOCK_THREAD_CPUTIME_ID);
	for (int round = 0; round < ROUNDS; round++) {
		spans();
		bpt_flush(bpt_default());
	}
	int64_t end_ns = read_ns(CLOCK_PROCESS_CPUTIME_ID) - read_ns(CLOCK_THREAD_CPUTIME_ID);
	return (double)(end_ns - start_ns) / ROUNDS / BURST;
}

int main(void)
{
	on = BPT_TYPE("on");
	off = bpt_register(NULL, "off", NULL);
	pthread_t thread;
	pthread_barrier_init(&barrier, NULL, 2);
	if (!bpt_is_on(on) || pthread_create(&thread, NULL, second_thread, NULL) != 0)
		return 1;
	for (int round = 0; round < ROUNDS; round++)
		for (struct task *task = tasks; task < tasks + TASK_COUNT; task++)
			task->event_ns[round] = time_burst(task);
	pthread_join(thread, NULL);
	for (struct task *task = tasks; task < tasks + TASK_COUNT; task++) {
		qsort(task->event_ns, ROUNDS, sizeof(double), compare);
		printf("%s %.3f\n", task->name, task->event_ns[ROUNDS / 2]);
	}
	printf("writing %.3f\n", writing_ns());
	printf("uses-counter %d\n", strcmp(bpt_clock_name(), "clock_gettime") != 0);
	return 0;
}
