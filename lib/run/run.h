/*
 * One run of one workload on one side: every pass, with the collectors around them, and its files
 * brought back as drafts. Naming them is the caller's job, so that none looks like a result unless
 * it is one.
 */
#pragma once

#include "remote/download.h"
#include "remote/job.h"
#include "run/runner.h"

#define STDERR_SUFFIX ".stderr"

enum artifact_kind {
	ARTIFACT_PROFILE, /* of the replay */
	ARTIFACT_CAPTURE, /* anything else that analyze reads */
	ARTIFACT_ATTACHMENT,
	ARTIFACT_SCRATCH, /* for a collector's digest alone */
};

struct artifact {
	enum artifact_kind kind;
	char *suffix; /* ".sensors" */
	char *remote_path;
	struct download download; /* its output is the draft */
};

struct run {
	/* Given. */
	struct side *side;
	const struct runner *runner;
	const struct trace *trace; /* NULL for a workload without a file */
	const char *title;	   /* for the progress line */
	const char *dir;	   /* where the files will lie */
	const char *trailer_end;   /* last lines of the profile's trailer; may be NULL */

	/* Of the present pass. A collector's start() may change the first five. */
	struct strlist env;
	struct strlist wrapper;	   /* words before the workload's shell; the first is outermost */
	bool wrapper_awaits_start; /* as in a job */
	struct watch watch;	   /* the run owns its path */
	const char *may_stop_when; /* as in a job; a constant */
	int64_t uptime_ns, elapsed_ns; /* on the board's clock */
	uint64_t frames;	       /* 0 if unknown */
	const char *boot_id;	       /* the lease's, when it was executed */
	unsigned generation;	       /* likewise */
	bool was_stopped;	       /* by its duration */

	/* Results; after a failure, what there is of them. */
	struct artifact *artifacts;
	size_t artifact_count;
	struct run_record record; /* what the run itself knows */
	struct strbuf said;	  /* on stderr, unless the runner has put that in a file */
	time_t started;
	bool workload_failed; /* and not the board, the link or this machine */

	unsigned set_up_generation; /* the lease's, when the variant's setup last ran */
};

#define RUN(name, ...) CLEANUP(run_deinit) struct run name = { __VA_ARGS__ }
void run_deinit(struct run *run);

/* Neither the record nor an error holds a secret. */
MUST_CHECK struct error *run_perform(struct run *run);

/* Adds the side's collectors that slow the pass which gives the figure, as they cannot keep out. */
void run_list_slowing_collectors(const struct side *side, const struct runner *runner,
				 struct strlist *names);

/* For collectors: the file @name of the board's work directory is to be fetched. */
MUST_CHECK struct error *run_expect_file(struct run *run, const char *name, const char *suffix,
					 enum artifact_kind kind);

/* For collectors: a directory within that one, made empty; and the names in it, sorted. */
MUST_CHECK struct error *run_make_directory(const struct run *run, const char *name);
MUST_CHECK struct error *run_list_directory(const struct run *run, const char *name,
					    struct strlist *names);

/* Where a fetched file can be read until the run is over. */
const char *run_file_path(const struct run *run, const char *suffix);

/* A new, empty draft in the run's directory. */
MUST_CHECK struct error *run_open_draft(const struct run *run, struct output **draft);

/* Takes @draft over. */
struct artifact *run_add_artifact(struct run *run, enum artifact_kind kind, const char *suffix,
				  struct output *draft);
void run_drop_artifacts(struct run *run, size_t first);
