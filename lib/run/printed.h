/*
 * Metrics that a workload prints itself: those that the user's patterns find, and the scenes of
 * glmark2 and vkmark, which need none. Each is known only to its last printed digit.
 */
#pragma once

#include "config/config.h"
#include "results/manifest.h"

#include <regex.h>

struct pass;

struct score_patterns {
	struct score_pattern {
		char *name;
		const char *text; /* the config's */
		enum direction direction;
		regex_t *regex;
	} * items;
	size_t count;
};

/* The scores, then the costs. A bad one is an ERROR_USAGE. */
MUST_CHECK struct error *score_patterns_compile(const struct harvest_config *settings,
						struct score_patterns *patterns);
void score_patterns_deinit(struct score_patterns *patterns);

/* Adds them to the run's record. If a pattern finds no number, the workload has failed. */
MUST_CHECK struct error *printed_metrics_take(const struct pass *pass);

/* The value of a printed number, and one in its last digit. */
bool printed_number_read(const char *text, double *value, double *step);
void printed_metric_add(struct run_record *record, const char *name, double value, double step,
			enum direction direction);
