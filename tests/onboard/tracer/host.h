/* A program that uses the tracer library as its users would. Its argument names a scenario. */
#pragma once

#include <boardprof_tracer.h>

#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define CHECK(condition) check(condition, #condition, __FILE__, __LINE__)
#define OPTIONS(...) (&(struct bpt_options){ .size = sizeof(struct bpt_options), __VA_ARGS__ })

static inline void check(bool holds, const char *text, const char *file, int line)
{
	if (holds)
		return;
	fprintf(stderr, "%s:%d: %s is false\n", file, line, text);
	_exit(1);
}

static inline pthread_t spawn(void *(*function)(void *), void *argument)
{
	pthread_t thread;
	CHECK(pthread_create(&thread, NULL, function, argument) == 0);
	return thread;
}

/* Events from @first on, of varying length, whose values show whether they arrived whole. */
void record_numbered(const struct bpt_type *type, uint64_t first, uint64_t count);

void ask_windows(void);
void ask_rings(void);
void ask_while_recording(void);
void pace(void);
void read_clock(void);
