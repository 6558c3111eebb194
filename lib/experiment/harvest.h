/* The main job of profile and harvest: run a plan, then say what came of it. */
#pragma once

#include "analysis/verdict/verdict.h"
#include "experiment/plan.h"

struct harvest_options {
	struct plan_options plan;
	bool check; /* test the config and the boards, and run nothing */
	bool resume;
	const char *fps_table; /* the file for -compare-fps, or NULL */
	struct verdict_options verdict;
};

/* Without an error, *@status is the gate's. */
MUST_CHECK struct error *harvest_run(struct config *config, const struct harvest_options *options,
				     enum exit_status *status);
