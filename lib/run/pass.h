/*
 * One measured execution within a run, and the fetching of what it wrote. If the link is lost while
 * it executes, or the board loses its files, it is executed again; a fetch just goes on.
 */
#pragma once

#include "run/run.h"
#include "run/runners/apitrace/replayer.h"

#define VARIANT_UNDO "5-variant"

struct pass {
	struct run *run;
	const struct pass_kind *kind;
	bool is_first;		     /* the collectors wrap it */
	unsigned *set_up_generation; /* the watchdog under which the variant's setup last ran */
	uint64_t expected_frames;    /* 0 if unknown */

	/* Results. */
	char *template, *line; /* with placeholders, and as run */
	struct job job;
	const char *refusal;	  /* why a GPU pass gave nothing */
	struct download download; /* its output is a draft of what the pass wrote */
	struct apitrace_facts facts;

	char *result_path, *boot_id;
	unsigned executions;
	bool executed;
};

MUST_CHECK struct error *pass_perform(struct pass *pass);
void pass_deinit(struct pass *pass);

/* By its Rendered lines. */
uint64_t pass_frames(const struct pass *pass);
