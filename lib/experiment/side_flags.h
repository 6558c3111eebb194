/* The flags by which one line says what a config's Harvest section would: sides, scores and runs.
 */
#pragma once

#include "config/config.h"
#include "config/defaults.h"

struct side_flags {
	struct strlist variants, sweeps, scores, costs;
	const char *first_pattern; /* of the scores and costs */
	const char *metric, *runs, *max_runs;
};

/* Rows for a program's table of flags. */
/* clang-format off */
#define SIDE_FLAGS(values) \
	{ "variant", "NAME=LINE", "a side: VAR=VALUE words, or its command; may be repeated", \
	  .list = &(values).variants }, \
	{ "sweep", "VAR=V1,V2,...", "a side for each value of a variable", .list = &(values).sweeps }, \
	{ "score", "NAME=REGEX", "a metric from the output, of which more is better", \
	  .list = &(values).scores, .first = &(values).first_pattern }, \
	{ "cost", "NAME=REGEX", "the same, of which less is better", \
	  .list = &(values).costs, .first = &(values).first_pattern }, \
	{ "metric", "NAME", "what the verdict judges (default: the first of those)", \
	  .text = &(values).metric }, \
	{ "runs", "N|auto", "runs of each workload on each side; auto stops once it knows", \
	  .text = &(values).runs, .choices = "auto" }, \
	{ "max-runs", "N", "the most that auto makes (default " DEFAULT_TEXT(DEFAULT_MAX_RUNS) ")", .text = &(values).max_runs }
/* clang-format on */

void side_flags_deinit(struct side_flags *flags);

/* Overrides the config with whichever were given. */
MUST_CHECK struct error *side_flags_apply(const struct side_flags *flags, struct config *config);
