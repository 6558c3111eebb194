/*
 * Sampling the call stacks of a process, its threads and its children, into a perf.data.
 *
 * The words start a shell, which must say when it is ready, as workload.h describes. Sampling
 * begins only then, so it sees neither this program nor that shell's start. The answer is lines of
 * "KEY VALUE":
 *
 *	refused WHY		it could not sample: denied, unsupported, gone or other
 *	reason TEXT		the same, in the system's words
 *	kernel 0|1		whether time in the kernel is sampled
 *	copies 0|1		whether stacks are copied
 *	pid			the process
 *	start_ns, elapsed_ns	on CLOCK_MONOTONIC
 *	user_ns, system_ns	what it was charged meanwhile, with its ended children
 *	uncopied, unwritten	samples that lost their copy, or all, to spare the disk
 *	ended 1			the process of -p ended before the words did
 */
#pragma once

#include <sys/types.h>

struct sampler_options {
	unsigned rate_hz;
	unsigned copy_bytes; /* 0: frame pointers are followed */
	pid_t pid;	     /* 0: the words' own process */
	const char *recording, *answer;
};

/* Answers with the first four keys, on stdout. */
void sampler_try(const struct sampler_options *options);

/* Returns the status of the words, which are run also where sampling is refused. */
int sampler_run(const struct sampler_options *options, char *const *words);
