#include "base/interrupt.h"

#include "base/clock.h"

#include <signal.h>
#include <stdatomic.h>

static atomic_int received;

static void take_note(int signal_number)
{
	(void)signal_number;
	received++;
}

void interrupt_catch(int signal_number)
{
	struct sigaction action = { .sa_handler = take_note }, before;
	sigaction(signal_number, NULL, &before);
	if (signal_number != SIGHUP || before.sa_handler != SIG_IGN) /* nohup */
		sigaction(signal_number, &action, NULL);
}

void interrupt_catch_all(void)
{
	interrupt_catch(SIGINT);
	interrupt_catch(SIGTERM);
	interrupt_catch(SIGHUP);
}

int interrupt_count(void)
{
	return received;
}

void interrupt_clear(void)
{
	received = 0;
}

struct error *interrupt_check(void)
{
	return received ? error_of(ERROR_INTERRUPTED, "interrupted") : NULL;
}

struct error *interrupt_sleep(int64_t duration_ns)
{
	/* In slices, as the signal may go to another thread. */
	int64_t end_ns = clock_now_ns() + duration_ns;
	for (int64_t left_ns; !received && (left_ns = end_ns - clock_now_ns()) > 0;)
		nanosleep(&(struct timespec){ .tv_nsec = MIN(left_ns, 50 * NS_PER_MS) }, NULL);
	return interrupt_check();
}
