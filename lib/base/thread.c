#include "base/thread.h"

#include "base/mem.h"

#include <stdio.h>
#include <string.h>

pthread_t thread_start(void *(*function)(void *), void *argument)
{
	pthread_t thread;
	int code = pthread_create(&thread, NULL, function, argument);
	if (code) {
		fprintf(stderr, "Error: cannot start a thread: %s\n", strerror(code));
		_exit(EXIT_FAILURE);
	}
	return thread;
}

struct thread_call {
	void (*task)(void *context, size_t index);
	void *context;
	size_t index;
	pthread_t thread;
};

static void *make_call(void *argument)
{
	const struct thread_call *call = argument;
	call->task(call->context, call->index);
	return NULL;
}

void thread_each(size_t count, void (*task)(void *context, size_t index), void *context)
{
	AUTO_FREE struct thread_call *calls = xcalloc(count, sizeof(*calls));
	for (size_t i = 1; i < count; i++) {
		calls[i] = (struct thread_call){ task, context, i };
		calls[i].thread = thread_start(make_call, &calls[i]);
	}
	if (count)
		task(context, 0);
	for (size_t i = 1; i < count; i++)
		pthread_join(calls[i].thread, NULL);
}
