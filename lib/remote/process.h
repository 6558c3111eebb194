/* A program on a board as seen from here: two sockets, whether it runs near or far. */
#pragma once

#include "base/error.h"

#include <stdbool.h>
#include <sys/types.h>

struct process {
	int io;		  /* its stdin and stdout */
	int errors;	  /* its stderr */
	bool may_outlive; /* is not to be killed when we give it up: it is tidying up */
	union {
		pid_t pid;
		struct link_stream *stream;
	};
};

/* Makes both sockets. @theirs gets their other ends. */
MUST_CHECK struct error *process_open_sockets(struct process *process, int theirs[2]);
void process_close_sockets(struct process *process);
