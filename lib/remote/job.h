/*
 * A user's command line, run on a leased board. Its whole process tree is ended at a timeout, on
 * Ctrl-C and when the link is lost. While it runs, the link carries heartbeats, and nothing else
 * unless a file is watched.
 */
#pragma once

#include "base/clock.h"
#include "remote/lease.h"

#define JOB_BRIEF_NS (50 * NS_PER_MS) /* one nap of prelude.sh */
#define JOB_SHOWN_LINES 12

/* A small text file on the board, whose content is heard once a second while a job runs. */
struct watch {
	char *path; /* NULL: none */
	void (*hear)(void *context, const char *text);
	void *context;
};

struct job {
	const char *line;
	const struct strlist *env;     /* NAME=value; may be NULL */
	const struct strlist *wrapper; /* a command that runs the rest of its words; may be NULL */
	int64_t timeout_ns;	       /* 0 or less: none */
	const char *kill_line;	       /* run first at a timeout; may be NULL */
	double duration_s; /* if not 0: it gets a SIGINT then, and counts as a success */
	const char
		*may_stop_when; /* a shell condition that is awaited first, for a while; or NULL */
	bool wrapper_awaits_start; /* as the meter does: see onboard/meter/workload.h */
	bool ends_at_ctrl_c;	   /* the first one then does the same, and is no interruption */
	bool measured;		   /* it is timed, and what it leaves running is ended */
	const char *meter;	 /* its path on the board, to do the timing; NULL: the shell does */
	bool show_stdout;	 /* in @said, with stderr; otherwise it is dropped */
	const char *result_path; /* the file that it writes; may be NULL */
	const char *frame_mark;	 /* its lines that start so are counted, for the progress line */

	/* Optional; called ten times a second. An ERROR_TIMEOUT from it stops the job as a timeout
	 * does. */
	struct error *(*tick)(void *context);
	void *context;
	struct watch watch; /* for a measured job */

	/* More script around a measured job, which saves round trips. Either may be NULL. */
	const char *prologue, *epilogue;

	/* Results. */
	int status;
	int64_t uptime_ns, elapsed_ns; /* the board's at the start, and how long it took */
	int64_t timer_step_ns;
	int64_t user_ns, system_ns, peak_bytes; /* from the meter alone */
	bool was_stopped;			/* by its duration, or by Ctrl-C */
	char *leftover;			/* the name of a process that it left running, or NULL */
	bool leftover_was_brief;	/* all such ended by themselves, within JOB_BRIEF_NS */
	int64_t result_bytes, free_kib; /* the latter is -1 if unknown */
	char *result_last_line;
	char *prologue_output, *epilogue_output; /* NULL if the job did not get so far */
	struct strbuf result_content;		 /* the meter sends a small result along */
	char *said; /* the last 4 KiB; if measured, the first and last 16. Also set at a timeout */
};

#define JOB(name, ...) CLEANUP(job_deinit) struct job name = { __VA_ARGS__ }
void job_deinit(struct job *job);

/* Records the job's line, with its environment and timeout, as an undo script of the lease. */
MUST_CHECK struct error *job_record_undo(struct lease *lease, const char *name,
					 const struct job *job);

/* An exit status is no error here, but a timeout is. */
MUST_CHECK struct error *job_run(struct lease *lease, struct job *job);

/* Adds the end of what the job said to @err, which may be NULL. */
MUST_CHECK struct error *job_explain(const struct job *job, struct error *err);

/* An error that shows what it said, if the status is not 0. */
MUST_CHECK struct error *job_check(const struct job *job);
