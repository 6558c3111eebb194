#include "base/startup.h"

#include <fcntl.h>
#include <malloc.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#define SMALL_STACK_BYTES (1 << 20)

/* Else the next file that is opened would receive what is printed. */
static void occupy_closed_streams(void)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
		if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDONLY) < 0)
			return;
	}
}

static bool is_limited(int resource)
{
	struct rlimit limit;
	return !getrlimit(resource, &limit) && limit.rlim_cur != RLIM_INFINITY;
}

/* Left alone, glibc reserves 64 MiB of heap and 8 MiB of stack for each thread. */
static void spare_address_space(void)
{
#ifdef __GLIBC__
	mallopt(M_ARENA_MAX, 1);
	pthread_attr_t attributes;
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, SMALL_STACK_BYTES);
	pthread_setattr_default_np(&attributes);
	pthread_attr_destroy(&attributes);
#endif
}

/* Unlike SIG_IGN, a handler is not handed on to the programs that we start. */
static void do_nothing(int signal_number)
{
	(void)signal_number;
}

void startup_prepare(void)
{
	occupy_closed_streams();
	signal(SIGPIPE, SIG_DFL);
	signal(SIGXFSZ, do_nothing);
	if (is_limited(RLIMIT_AS) || is_limited(RLIMIT_DATA))
		spare_address_space();
}

bool pipe_is_closed(FILE *stream)
{
	struct pollfd end = { fileno(stream) };
	struct stat status;
	return !fstat(end.fd, &status) && (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode)) &&
	       poll(&end, 1, 0) > 0;
}
