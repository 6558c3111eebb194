/* The main job of profile and harvest: run a plan, then say what came of it. */
#pragma once

#include "experiment/plan.h"
#include "verdict/verdict.h"

struct store;

/* One more file that is made from the results. */
struct harvest_output {
	const char *path; /* NULL: none */
	/* Before any run, so that what is sure to fail does so at once. */
	struct error *(*check)(const struct plan *plan, const char *path);
	/* Tells @report what it wrote. */
	struct error *(*write)(const struct store *store, const char *path, struct report *report);
};

struct harvest_options {
	struct plan_options plan;
	bool check; /* test the config and the boards, and run nothing */
	bool resume;
	struct harvest_output output;
	struct verdict_options verdict;
};

/* Without an error, *@status is the gate's. */
MUST_CHECK struct error *harvest_run(struct config *config, const struct harvest_options *options,
				     enum exit_status *status);
