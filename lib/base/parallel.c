#include "base/parallel.h"

#include "base/text.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

struct loop {
	atomic_size_t next;
	size_t count;
	void (*task)(void *context, size_t index);
	void *context;
};

unsigned parallel_cores(void)
{
	int64_t wanted;
	if (text_to_int(text_or(getenv("BOARDPROF_THREADS"), ""), &wanted) && wanted > 0)
		return MIN(wanted, CPU_SETSIZE);
	cpu_set_t allowed;
	if (sched_getaffinity(0, sizeof(allowed), &allowed) == 0)
		return MAX(CPU_COUNT(&allowed), 1);
	long online = sysconf(_SC_NPROCESSORS_ONLN);
	return MAX(online, 1);
}

static void *run_tasks(void *argument)
{
	struct loop *loop = argument;
	size_t index;
	while ((index = atomic_fetch_add(&loop->next, 1)) < loop->count)
		loop->task(loop->context, index);
	return NULL;
}

void parallel_for(size_t count, void (*task)(void *context, size_t index), void *context)
{
	struct loop loop = { .count = count, .task = task, .context = context };
	size_t cores = parallel_cores(), started = 0;
	AUTO_FREE pthread_t *threads = xcalloc(cores, sizeof(*threads));
	/* A thread that cannot start leaves its share to the others. */
	while (started + 1 < MIN(cores, count) &&
	       pthread_create(&threads[started], NULL, run_tasks, &loop) == 0)
		started++;
	run_tasks(&loop);
	while (started)
		pthread_join(threads[--started], NULL);
}
