#include "onboard/meter/sampler.h"

#include "onboard/meter/events.h"
#include "onboard/meter/process.h"
#include "onboard/meter/times.h"
#include "onboard/meter/workload.h"

#include <err.h>
#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* So much is lost if we are killed. A ring that is filling up wakes us sooner. */
#define DRAIN_INTERVAL_MS 500

struct sampler {
	const struct sampler_options *options;
	pid_t child, target;
	int signal_fd, start_fd;

	int refusal; /* an errno */
	struct events events;
	struct recording recording;
	int64_t start_ns, end_ns;
	struct cpu_times before, after;
	bool target_has_ended;
};

static const char *word_for(int refusal)
{
	if (refusal == EACCES || refusal == EPERM)
		return "denied";
	if (refusal == ENOSYS || refusal == ENOENT || refusal == ENODEV || refusal == EOPNOTSUPP)
		return "unsupported";
	return refusal == ESRCH ? "gone" : "other";
}

static void print_abilities(FILE *answer, int refusal, const struct events *events)
{
	if (refusal)
		fprintf(answer, "refused %s\nreason %s\n", word_for(refusal), strerror(refusal));
	else
		fprintf(answer, "kernel %d\ncopies %d\n", !events->attr.exclude_kernel,
			events->attr.sample_stack_user != 0);
}

void sampler_try(const struct sampler_options *options)
{
	struct events events;
	int refusal = events_open(&events, options->pid ? options->pid : getpid(), options->rate_hz,
				  options->copy_bytes);
	print_abilities(stdout, refusal, &events);
	events_close(&events);
}

static void write_answer(const struct sampler *sampler)
{
	FILE *answer = fopen(sampler->options->answer, "we");
	if (!answer)
		return;
	print_abilities(answer, sampler->refusal, &sampler->events);
	fprintf(answer,
		"pid %d\nstart_ns %" PRId64 "\nelapsed_ns %" PRId64 "\nuser_ns %" PRId64
		"\nsystem_ns %" PRId64 "\nuncopied %" PRIu64 "\nunwritten %" PRIu64 "\nended %d\n",
		(int)sampler->target, sampler->start_ns, sampler->end_ns - sampler->start_ns,
		sampler->after.user_ns - sampler->before.user_ns,
		sampler->after.system_ns - sampler->before.system_ns, sampler->recording.uncopied,
		sampler->recording.unwritten, sampler->target_has_ended);
	fclose(answer);
}

/* A signal for the job reaches the workload too, whose end is still to be sampled. */
static void start_child(struct sampler *sampler, char *const *words)
{
	sigset_t heard, mask;
	sigemptyset(&heard);
	sigaddset(&heard, SIGCHLD);
	sigaddset(&heard, SIGINT);
	sigaddset(&heard, SIGTERM);
	sigaddset(&heard, SIGXFSZ);
	sigprocmask(SIG_BLOCK, &heard, &mask);
	close(METER_START_FD); /* of the meter that times us, if there is one */
	int start_fds[2];
	sampler->signal_fd = signalfd(-1, &heard, SFD_CLOEXEC);
	if (sampler->signal_fd < 0 || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, start_fds))
		err(EXIT_FAILURE, "cannot prepare for the workload");
	sampler->child = fork();
	if (sampler->child < 0)
		err(EXIT_FAILURE, "cannot start the workload");
	if (!sampler->child)
		workload_exec(words, start_fds[1], &mask);
	close(start_fds[1]);
	sampler->start_fd = start_fds[0];
}

static int attach(struct sampler *sampler)
{
	const struct sampler_options *options = sampler->options;
	sampler->target = options->pid ? options->pid : sampler->child;
	int refusal = events_open(&sampler->events, sampler->target, options->rate_hz,
				  options->copy_bytes);
	if (!refusal)
		refusal = recording_open(&sampler->recording, options->recording,
					 &sampler->events.attr);
	if (refusal)
		return refusal;
	if (!sampler->events.attr.exclude_kernel)
		process_describe_kernel(&sampler->recording);
	/* In this order, whatever is mapped meanwhile is told twice, and not missed. */
	events_enable(&sampler->events);
	process_read_times(sampler->target, &sampler->before);
	sampler->after = sampler->before;
	sampler->start_ns = sampler->end_ns = now_ns(CLOCK_MONOTONIC);
	process_describe(sampler->target, &sampler->recording);
	return 0;
}

static void let_begin(struct sampler *sampler)
{
	char line[16];
	bool is_waiting = read(sampler->start_fd, line, sizeof(line)) > 0;
	sampler->refusal = attach(sampler);
	if (sampler->refusal)
		events_close(&sampler->events);
	write_answer(sampler);
	if (is_waiting)
		send(sampler->start_fd, "\n", 1, MSG_NOSIGNAL);
	close(sampler->start_fd);
}

static void catch_up(struct sampler *sampler)
{
	if (sampler->refusal)
		return;
	events_drain(&sampler->events, &sampler->recording);
	if (sampler->target_has_ended)
		return;
	sampler->end_ns = now_ns(CLOCK_MONOTONIC);
	if (sampler->options->pid)
		sampler->target_has_ended = !process_read_times(sampler->target, &sampler->after);
}

/* Returns whether the child has ended. */
static bool hear_signal(struct sampler *sampler, int *status)
{
	struct signalfd_siginfo signal = { 0 };
	if (read(sampler->signal_fd, &signal, sizeof(signal)) > 0 && signal.ssi_signo == SIGTERM) {
		process_read_times(sampler->target, &sampler->after);
		write_answer(sampler); /* SIGKILL may be next */
	}
	int how;
	struct rusage used;
	if (wait4(sampler->child, &how, WNOHANG, &used) <= 0)
		return false;
	*status = workload_status(how);
	if (!sampler->options->pid)
		sampler->after = (struct cpu_times){ ns_of(used.ru_utime), ns_of(used.ru_stime) };
	return true;
}

int sampler_run(const struct sampler_options *options, char *const *words)
{
	struct sampler sampler = { options };
	start_child(&sampler, words);
	let_begin(&sampler);
	int status = 0;
	for (bool has_ended = false; !has_ended;) {
		struct pollfd fds[] = { { sampler.signal_fd, POLLIN },
					{ sampler.events.ready_fd, POLLIN } };
		if (poll(fds, sizeof(fds) / sizeof(*fds), DRAIN_INTERVAL_MS) < 0 && errno != EINTR)
			err(EXIT_FAILURE, "cannot wait for the workload");
		has_ended = fds[0].revents && hear_signal(&sampler, &status);
		catch_up(&sampler);
	}
	if (!sampler.refusal)
		recording_close(&sampler.recording);
	write_answer(&sampler);
	events_close(&sampler.events);
	return status;
}
