/* What /proc says of a process. The kernel's events tell only what changes once they are on. */
#pragma once

#include "onboard/meter/recording.h"

struct threads {
	pid_t *ids; /* the caller frees them */
	size_t count;
};

struct threads process_list_threads(pid_t pid);
bool threads_include(const struct threads *all, const struct threads *some);

struct cpu_times {
	int64_t user_ns, system_ns;
};

/* With the children that it has waited for, in steps of 10 ms. Returns whether it still runs. */
bool process_read_times(pid_t pid, struct cpu_times *times);

/* Records its threads' names and its code, with the build-id of each file that is still there. */
void process_describe(pid_t pid, struct recording *recording);

/* Records where the kernel's code is. */
void process_describe_kernel(struct recording *recording);
