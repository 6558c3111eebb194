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
 */
#include "onboard/meter/result.h"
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
};

static void read_options(int argc, char **argv, struct meter_options *options)
{
	for (int letter; (letter = getopt(argc, argv, "+e:u:k:m:r:")) != -1;) {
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
	if (optind == argc)
		return 0;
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
