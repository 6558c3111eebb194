/*
 * The meter: a static program that starts a workload on a board, and tells what it took. It is the
 * measured part of remote/job.sh in one process, and answers in the same "KEY VALUE" lines.
 *
 *	meter [-e NAME=VALUE] [-u NAME] [-k BYTES] [-m MARKER] [-r RESULT] -- WORD...
 *
 *	-e, -u	set and unset a variable for the workload
 *	-k	how much to keep of each end of its stderr, which then goes to ours
 *	-m	a file to remove once all of the workload has ended
 *	-r	the file that it writes: removed first, and described last
 *
 * At the workload's end one word goes to descriptor 3: "alone", or "orphans" if processes of it may
 * still run. Ending those is the caller's job, and so then are the marker and the description.
 * Without words it does nothing and succeeds, which shows that the board can run it.
 *
 *	meter -F HZ [-c BYTES] [-p PID] [-o RECORDING -a ANSWER -- WORD...]
 *
 * samples call stacks instead, and is then a plain wrapper: see sampler.h.
 *
 *	-F	samples for each second of CPU time
 *	-c	how much of the stack to copy with each
 *	-p	sample this process, and not the words, for as long as those run
 *
 * Without words it answers on stdout whether it could.
 */
#include "onboard/meter/result.h"
#include "onboard/meter/sampler.h"
#include "onboard/meter/workload.h"

#include <err.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define WORD_FD 3
#define USAGE_STATUS 2

struct meter_options {
	size_t kept_bytes;
	const char *marker, *result;
	struct sampler_options sampler;
};

static void read_options(int argc, char **argv, struct meter_options *options)
{
	for (int letter; (letter = getopt(argc, argv, "+e:u:k:m:r:F:c:p:o:a:")) != -1;) {
		if (letter == 'e')
			putenv(optarg);
		else if (letter == 'u')
			unsetenv(optarg);
		else if (letter == 'k')
			options->kept_bytes = strtoul(optarg, NULL, 10);
		else if (letter == 'm')
			options->marker = optarg;
		else if (letter == 'r')
			options->result = *optarg ? optarg : NULL;
		else if (letter == 'F')
			options->sampler.rate_hz = (unsigned)strtoul(optarg, NULL, 10);
		else if (letter == 'c')
			options->sampler.copy_bytes = (unsigned)strtoul(optarg, NULL, 10);
		else if (letter == 'p')
			options->sampler.pid = (pid_t)strtol(optarg, NULL, 10);
		else if (letter == 'o')
			options->sampler.recording = optarg;
		else if (letter == 'a')
			options->sampler.answer = optarg;
		else
			exit(USAGE_STATUS);
	}
}

static void print_usage(const struct workload_usage *usage)
{
	printf("status %d\nuptime_ns %" PRId64 "\nelapsed_ns %" PRId64 "\nuser_ns %" PRId64
	       "\nsystem_ns %" PRId64 "\npeak_bytes %" PRId64 "\n",
	       usage->status, usage->uptime_ns, usage->elapsed_ns, usage->user_ns, usage->system_ns,
	       usage->peak_bytes);
	fflush(stdout);
}

int main(int argc, char **argv)
{
	struct meter_options options = { .kept_bytes = 4096 };
	read_options(argc, argv, &options);
	if (options.sampler.rate_hz && optind == argc)
		sampler_try(&options.sampler);
	if (optind == argc)
		return 0;
	if (options.sampler.rate_hz)
		return options.sampler.recording && options.sampler.answer
			       ? sampler_run(&options.sampler, argv + optind)
			       : USAGE_STATUS;
	if (fcntl(WORD_FD, F_SETFD, FD_CLOEXEC))
		err(USAGE_STATUS, "descriptor %d", WORD_FD);
	if (options.result)
		unlink(options.result);

	struct said said;
	said_init(&said, options.kept_bytes);
	struct workload_usage usage;
	workload_run(argv + optind, &said, &usage);
	print_usage(&usage);
	dprintf(WORD_FD, "%s\n", usage.has_orphans ? "orphans" : "alone");
	close(WORD_FD);
	said_finish(&said);
	if (usage.has_orphans)
		return 0;
	if (options.result)
		result_describe(options.result);
	if (options.marker)
		unlink(options.marker);
	return 0;
}
