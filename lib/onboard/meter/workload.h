/*
 * Starting the workload in a session of its own, and waiting for its end.
 *
 * A workload is a line for a shell, whose own start is no part of it. So the shell may write a line
 * to descriptor METER_START_FD when it is ready, and read one back: the time then counts from
 * there. If it does not, the time counts from the fork.
 */
#pragma once

#include "onboard/meter/said.h"

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

#define METER_START_FD 9

struct workload_usage {
	int status;	    /* as a shell gives it */
	int64_t uptime_ns;  /* at the start, as in /proc/uptime */
	int64_t elapsed_ns; /* on CLOCK_MONOTONIC */
	/* Of all its processes that have ended; the peak is the resident size of the largest. */
	int64_t user_ns, system_ns, peak_bytes;
	bool has_orphans; /* some may still run */
};

/* Its stdout is dropped, and its stderr goes to @said. Exits if it cannot be started. */
void workload_run(char *const *words, struct said *said, struct workload_usage *usage);

/* In a new child: runs @words with the signal mask @mask, and @start_fd as METER_START_FD. */
_Noreturn void workload_exec(char *const *words, int start_fd, const sigset_t *mask);

/* From what wait() gives, to what a shell does. */
int workload_status(int how);
