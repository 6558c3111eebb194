#include "onboard/tracer/host.h"

#include "onboard/tracer/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/futex.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

struct caller {
	int error, cancel_state;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct caller holder;

static struct caller caller_save(void)
{
	struct caller caller = { .error = errno };
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &caller.cancel_state);
	return caller;
}

static void caller_restore(struct caller caller)
{
	pthread_setcancelstate(caller.cancel_state, NULL);
	errno = caller.error;
}

void bpt_lock(void)
{
	pthread_mutex_lock(&lock);
	holder = caller_save();
}

bool bpt_lock_soon(void)
{
	struct timespec deadline;
	clock_gettime(CLOCK_REALTIME, &deadline);
	deadline.tv_sec++;
	if (pthread_mutex_timedlock(&lock, &deadline) != 0)
		return false;
	holder = caller_save();
	return true;
}

void bpt_unlock(void)
{
	struct caller caller = holder;
	pthread_mutex_unlock(&lock);
	caller_restore(caller);
}

/* stderr may be a closed pipe, or a file at its size limit. */
static void write_without_signals(const char *text, size_t length)
{
	sigset_t raised, mask, pending;
	sigemptyset(&raised);
	sigaddset(&raised, SIGPIPE);
	sigaddset(&raised, SIGXFSZ);
	pthread_sigmask(SIG_BLOCK, &raised, &mask);
	sigpending(&pending);
	if (write(STDERR_FILENO, text, length) < 0 && (errno == EPIPE || errno == EFBIG)) {
		int number = errno == EPIPE ? SIGPIPE : SIGXFSZ;
		sigemptyset(&raised);
		sigaddset(&raised, number);
		if (!sigismember(&pending, number))
			sigtimedwait(&raised, NULL, &(struct timespec){ 0 });
	}
	pthread_sigmask(SIG_SETMASK, &mask, NULL);
}

void bpt_warn(const char *format, ...)
{
	static atomic_flag warned = ATOMIC_FLAG_INIT;
	if (atomic_flag_test_and_set(&warned))
		return;
	struct caller caller = caller_save();
	char line[1024] = "boardprof tracer: ";
	size_t length = strlen(line);
	va_list arguments;
	va_start(arguments, format);
	vsnprintf(line + length, sizeof(line) - length, format, arguments);
	va_end(arguments);
	for (; line[length]; length++)
		if ((unsigned char)line[length] < ' ')
			line[length] = '?';
	line[length] = '\n';
	write_without_signals(line, length + 1);
	caller_restore(caller);
}

void bpt_read_line(const char *path, char *line, size_t size)
{
	struct caller caller = caller_save();
	ssize_t length = 0;
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd >= 0) {
		length = read(fd, line, size - 1);
		close(fd);
	}
	line[length > 0 ? length : 0] = '\0';
	line[strcspn(line, "\n")] = '\0';
	caller_restore(caller);
}

int32_t bpt_thread_id(void)
{
	return (int32_t)syscall(SYS_gettid);
}

bool bpt_host_has_left(unsigned count)
{
	enum {
		STATE_FIELD = 3,
		THREADS_FIELD = 20
	};
	char line[512];
	bpt_read_line("/proc/self/stat", line, sizeof(line));
	const char *field = strrchr(line, ')');
	if (!field || strncmp(field, ") Z", 3) != 0)
		return false;
	for (int number = STATE_FIELD; field && number <= THREADS_FIELD; number++)
		field = strchr(field + 1, ' ');
	return field && strtoul(field, NULL, 10) <= count + 1; /* the dead main thread counts */
}

void bpt_wait(atomic_uint *word, unsigned seen, int64_t deadline_ns)
{
	int64_t left_ns = deadline_ns - bpt_clock_system_ns();
	if (left_ns <= 0)
		return;
	/* The system call's own layout, whatever the width of this build's time_t. */
	long timeout[2] = { left_ns < BPT_NS_PER_S ? 0 : 1, left_ns < BPT_NS_PER_S ? left_ns : 0 };
	int error = errno;
	syscall(SYS_futex, word, FUTEX_WAIT_PRIVATE, seen, timeout);
	errno = error;
}

void bpt_wake(atomic_uint *word)
{
	syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, INT_MAX);
}
