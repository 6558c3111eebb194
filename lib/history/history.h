/*
 * Since when is it slower: a tree of result directories, read as builds in the order of time.
 *
 * The build is the sample, not the run, as the runs of one night share its weather. Each build
 * gives one median to each trend, which is a workload on a side by a metric. Only manifests are
 * read for that; captures are opened to explain a step. docs/history.md is the manual.
 */
#pragma once

#include "verdict/verdict.h"

struct history_options {
	/* Of these, the metric, the margin, the gate and no_check count. */
	struct verdict_options verdict;
	const char *until; /* the label of the build to take as the newest; NULL for the last */
};

struct history;

/* Whether the result directories below @dir repeat each other, and so are not one experiment. */
bool history_lies_in(const char *dir);

MUST_CHECK struct error *history_read(const char *dir, const struct history_options *options,
				      struct history **out);
void history_destroy(struct history *history);
DEFINE_AUTO(history)

/* Finds the cause of each step, and what else changed there. Without it, reports leave those out.
 */
MUST_CHECK struct error *history_explain(struct history *history);

enum history_detail {
	HISTORY_NEWEST = 1 << 0, /* the newest build's verdict, even without a gate */
	HISTORY_ALL_ROWS = 1 << 1,
	HISTORY_PLOTS = 1 << 2,
};
void history_report(const struct history *history, unsigned details, struct report *report);
void history_add_findings(const struct history *history, unsigned details, struct report *report);
struct report *history_page(const struct history *history, bool with_plots);
MUST_CHECK struct error *history_save(const struct history *history,
				      const struct verdict_files *files);

/* As verdict_status() does. */
enum exit_status history_status(const struct history *history);
