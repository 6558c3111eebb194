/*
 * One run of one workload on one side: every pass, with the collectors around it, and its files
 * brought back as drafts. Naming them is the caller's job, so a run that fails leaves no file.
 */
#pragma once

#include "remote/download.h"
#include "remote/job.h"
#include "run/side.h"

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
	const struct trace *trace; /* or else: */
	const char *command;
	const char *title;	 /* for the progress line */
	const char *dir;	 /* where the files will lie */
	const char *trailer_end; /* last lines of the profile's trailer; may be NULL */

	/* For collectors. The times are of the first pass, on the board's clock. */
	struct strlist env;
	struct watch watch; /* the run owns its path */
	int64_t uptime_ns, elapsed_ns;

	/* Results. */
	struct artifact *artifacts;
	size_t artifact_count;
	struct run_record record; /* what the run itself knows; also filled after a failure */
	time_t started;
	uint64_t frames;
};

#define RUN(name, ...) CLEANUP(run_deinit) struct run name = { __VA_ARGS__ }
void run_deinit(struct run *run);

MUST_CHECK struct error *run_perform(struct run *run);

/* For collectors: the file @name of the board's work directory is to be fetched. */
MUST_CHECK struct error *run_expect_file(struct run *run, const char *name, const char *suffix,
					 enum artifact_kind kind);

/* Where a fetched file can be read until the run is over. */
const char *run_file_path(const struct run *run, const char *suffix);

/* A new, empty draft in the run's directory. */
MUST_CHECK struct error *run_open_draft(const struct run *run, struct output **draft);

/* Takes @draft over. */
struct artifact *run_add_artifact(struct run *run, enum artifact_kind kind, const char *suffix,
				  struct output *draft);
void run_drop_artifacts(struct run *run);
