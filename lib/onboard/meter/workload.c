#include "onboard/meter/workload.h"

#include "onboard/meter/times.h"

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define NOT_FOUND_STATUS 127
#define NOT_RUNNABLE_STATUS 126
#define SIGNAL_STATUS 128

struct started_workload {
	pid_t pid;
	int start_fd; /* our end of its METER_START_FD; -1 once that has served */
	int ended_fd; /* readable when a child has ended */
	int64_t start_ns;
};

/* dup2() leaves a descriptor alone that has the number already, close-on-exec and all. */
static void hand_over(int fd, int number)
{
	if (dup2(fd, number) < 0 || fcntl(number, F_SETFD, 0))
		err(NOT_RUNNABLE_STATUS, "descriptor %d", number);
}

void workload_exec(char *const *words, int start_fd, const sigset_t *mask)
{
	sigprocmask(SIG_SETMASK, mask, NULL);
	hand_over(start_fd, METER_START_FD);
	execvp(words[0], words);
	err(errno == ENOENT ? NOT_FOUND_STATUS : NOT_RUNNABLE_STATUS, "%s", words[0]);
}

int workload_status(int how)
{
	return WIFSIGNALED(how) ? SIGNAL_STATUS + WTERMSIG(how) : WEXITSTATUS(how);
}

static _Noreturn void become(char *const *words, int said_fd, int start_fd, const sigset_t *mask)
{
	setsid();
	hand_over(open("/dev/null", O_WRONLY | O_CLOEXEC), STDOUT_FILENO);
	hand_over(said_fd, STDERR_FILENO);
	workload_exec(words, start_fd, mask);
}

static void start_clock(struct started_workload *workload, struct workload_usage *usage)
{
	usage->uptime_ns = now_ns(CLOCK_BOOTTIME);
	workload->start_ns = now_ns(CLOCK_MONOTONIC);
}

static struct started_workload start(char *const *words, struct said *said,
				     struct workload_usage *usage)
{
	sigset_t children, mask;
	sigemptyset(&children);
	sigaddset(&children, SIGCHLD);
	sigprocmask(SIG_BLOCK, &children, &mask);
	struct started_workload workload = { .ended_fd = signalfd(-1, &children, SFD_CLOEXEC) };
	int said_fds[2], start_fds[2];
	if (workload.ended_fd < 0 || pipe2(said_fds, O_CLOEXEC) ||
	    socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, start_fds))
		err(EXIT_FAILURE, "cannot prepare for the workload");
	start_clock(&workload, usage);
	workload.pid = fork();
	if (workload.pid < 0)
		err(EXIT_FAILURE, "cannot start the workload");
	if (!workload.pid)
		become(words, said_fds[1], start_fds[1], &mask);
	close(said_fds[1]);
	close(start_fds[1]);
	said->fd = said_fds[0];
	workload.start_fd = start_fds[0];
	return workload;
}

static void let_begin(struct started_workload *workload, struct workload_usage *usage)
{
	char line[16];
	if (read(workload->start_fd, line, sizeof(line)) > 0) {
		start_clock(workload, usage);
		send(workload->start_fd, "\n", 1, MSG_NOSIGNAL);
	}
	close(workload->start_fd);
	workload->start_fd = -1;
}

/* Takes all children that have ended, orphans too. Returns whether the workload was among them. */
static bool reap(const struct started_workload *workload, struct workload_usage *usage)
{
	struct signalfd_siginfo signal;
	if (read(workload->ended_fd, &signal, sizeof(signal)) < 0)
		return false;
	bool has_ended = false;
	int how;
	pid_t pid;
	while ((pid = waitpid(-1, &how, WNOHANG)) > 0) {
		if (pid != workload->pid)
			continue;
		usage->elapsed_ns = now_ns(CLOCK_MONOTONIC) - workload->start_ns;
		usage->status = workload_status(how);
		has_ended = true;
	}
	usage->has_orphans = !pid;
	return has_ended;
}

void workload_run(char *const *words, struct said *said, struct workload_usage *usage)
{
	*usage = (struct workload_usage){ 0 };
	/* Whatever it leaves behind becomes our child, so /proc need not be searched for that. */
	bool adopts = !prctl(PR_SET_CHILD_SUBREAPER, 1UL, 0UL, 0UL, 0UL);
	struct started_workload workload = start(words, said, usage);
	for (bool has_ended = false; !has_ended;) {
		struct pollfd fds[] = { { workload.ended_fd, POLLIN },
					{ workload.start_fd, POLLIN },
					{ said->fd, POLLIN } };
		if (poll(fds, sizeof(fds) / sizeof(*fds), -1) < 0 && errno != EINTR)
			err(EXIT_FAILURE, "cannot wait for the workload");
		if (fds[0].revents)
			has_ended = reap(&workload, usage);
		else if (fds[1].revents)
			let_begin(&workload, usage);
		else if (fds[2].revents)
			said_read(said);
	}
	struct rusage used;
	getrusage(RUSAGE_CHILDREN, &used);
	usage->user_ns = ns_of(used.ru_utime);
	usage->system_ns = ns_of(used.ru_stime);
	usage->peak_bytes = (int64_t)used.ru_maxrss * 1024;
	usage->has_orphans |= !adopts;
}
