// Two threads and a child process, each with work of its own. With -DSLOWED, Cache::lookup() takes
// much longer, and still less than Codec::decode(). A step may take under a nanosecond, so that is
// as little as half a sample a round.
// Usage: server ROUNDS    With 0 it prints a line once its threads run, and goes on until it is ended.
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef SLOWED
#define LOOKUP_STEPS 750000
#else
#define LOOKUP_STEPS 100000
#endif

#ifndef DECODE_STEPS
#define DECODE_STEPS 800000
#endif

#define WORK(steps)                                                                                \
	volatile unsigned state = 1;                                                               \
	for (int step = 0; step < (steps); step++)                                                 \
	state = state * 31 + __LINE__

namespace store {
template <typename Key> struct Cache {
	__attribute__((noinline)) static void lookup() { WORK(LOOKUP_STEPS); }
};
struct Codec {
	__attribute__((noinline)) static void decode() { WORK(DECODE_STEPS); }
};
__attribute__((noinline)) void compact() { WORK(DECODE_STEPS / 5); }
} // namespace store

static long rounds;
static pthread_barrier_t started;

template <void work()> __attribute__((noinline)) static void *repeat(void *name)
{
	if (name) {
		prctl(PR_SET_NAME, name);
		pthread_barrier_wait(&started);
	}
	for (long round = 0; round < rounds || !rounds; round++) {
		work();
		if (!rounds)
			usleep(5000);
	}
	return NULL;
}

int main(int argc, char **argv)
{
	rounds = argc > 1 ? atol(argv[1]) : 1;
	if (rounds && !fork())
		return repeat<store::compact>(NULL) != NULL;
	pthread_barrier_init(&started, NULL, 3);
	pthread_t threads[2];
	pthread_create(&threads[0], NULL, repeat<store::Codec::decode>, (void *)"decoder");
	pthread_create(&threads[1], NULL, repeat<store::Cache<int>::lookup>, (void *)"finder");
	pthread_barrier_wait(&started);
	puts("started");
	fflush(stdout);
	for (pthread_t thread : threads)
		pthread_join(thread, NULL);
	wait(NULL);
}
