/*
 * One measured execution within a run, and the fetching of what it wrote. If the link is lost while
 * it executes, or the board loses its files, it is executed again; a fetch just goes on. If the
 * workload itself fails, that stands, and what it left is fetched all the same.
 */
#pragma once

#include "run/collector.h"

struct pass {
	/* Given. */
	struct run *run;
	const struct pass_kind *kind;
	const char *title; /* "gpu"; NULL where the run has only this one */
	const struct collector *collectors[MAX_COLLECTORS];
	size_t collector_count;
	bool opens_run;
	const char
		*pictures; /* the marks of frames, with commas between; see pictures.h. Or NULL */
	uint64_t expected_frames; /* 0 if unknown */

	/* For the runner: where the line must write to, on the board. */
	char *result_path;

	/* From the runner. */
	char *template, *line; /* with placeholders, and as run */
	bool may_be_stopped;   /* by a duration or by Ctrl-C, and still give a result */
	const char *refusal;   /* why it gave nothing, where the run can do without it */
	const char *advice;    /* what to do, should it have failed */
	struct pass_findings {
		uint64_t frames;
		double fps;	       /* 0 if it gave none */
		struct strlist totals; /* the lines in which the workload summed itself up */
	} findings;

	struct job job;
	struct download download; /* its output is a draft of what the pass wrote */

	char *boot_id;
	size_t first_artifact;
	unsigned executions;
	bool job_reads_state; /* the one before the run */
	bool executed, workload_failed;
};

MUST_CHECK struct error *pass_perform(struct pass *pass);
void pass_deinit(struct pass *pass);

/* Where what the pass wrote can be read. */
const char *pass_output_path(const struct pass *pass);

/* Makes that an attachment of the run, unless it is empty. */
void pass_keep_output(struct pass *pass);
