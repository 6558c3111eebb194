/*
 * Is a side slower than the baseline, by how much, and why: repeated runs, compared workload by
 * workload. The run is the sample. Only run summaries are read, so every format gets verdicts.
 * docs/verdict.md is the manual.
 */
#pragma once

#include "base/flags.h"
#include "report/report.h"

#define VERDICT_SAME_WITHIN_PCT 2
#define VERDICT_MAX_RUNS 2000 /* a side: the rank tests take memory by the square */

/* Of a result directory that is still being filled: one workload, as if its first rounds were all.
 */
struct verdict_scope {
	const char *source; /* NULL: everything */
	int64_t rounds;	    /* the last */
	/* Of a bisection, in their place: these two commits. NULL: the trial that it chose. */
	const struct trial_record *trial;
	int64_t first_round; /* 0: with the warm-up */
};

/* The zero value takes the manifest's choices, else the defaults, and gates nothing. */
struct verdict_options {
	const char *metric; /* the primary metric */
	const char *baseline;
	double same_within_pct;
	bool gated; /* -fail-above was given */
	double fail_above_pct;
	size_t cause_rows;		     /* in a table of causes */
	bool by_library;		     /* sampled time is split by library, not by function */
	bool no_check;			     /* sides are compared even if they did unlike work */
	const double *picture_tolerance_pct; /* NULL: the manifest's */
	struct verdict_scope scope;
};

/*
 * With fewer runs on each side than this, every verdict is inconclusive. It does not grow with the
 * number of comparisons, because t intervals take over where those leave the rank test no power.
 */
size_t verdict_least_runs(bool paired);

/* The runs a side from which ranks are used. @comparisons: workloads times sides but one. */
size_t verdict_least_runs_for_ranks(size_t comparisons, bool paired);

struct operand;
struct verdict;

/*
 * @a alone is a result directory, or a directory of shards. With @b, both are plain runs: a
 * directory of captures, or one capture.
 */
MUST_CHECK struct error *verdict_reach(const char *a, const char *b,
				       const struct verdict_options *options, struct verdict **out);
MUST_CHECK struct error *verdict_reach_operands(const struct operand *operands, size_t count,
						const struct verdict_options *options,
						struct verdict **out);
void verdict_destroy(struct verdict *verdict);
DEFINE_AUTO(verdict)

/* Adds the findings, warnings and tables; with @full, every row and a plot of every run. */
void verdict_report(const struct verdict *verdict, bool full, struct report *report);

/* What no number of runs would mend, such as unlike work; or NULL. The caller frees it. */
char *verdict_obstacle(const struct verdict *verdict);

/*
 * For the verdict of one scope, under planned looks: whether more runs of @side could settle what
 * is open. Adds how it stands to @standing, in a few words.
 */
bool verdict_needs_runs(const struct verdict *verdict, const char *side, struct strbuf *standing);

/* Whether some workload has times by name on two sides. */
bool verdict_has_causes(const struct verdict *verdict);
/* Whether its page has a flame graph. */
bool verdict_has_flames(const struct verdict *verdict);

/* Files to write; NULL for those that are not wanted. */
struct verdict_files {
	const char *markdown, *junit, *html;
};
MUST_CHECK struct error *verdict_save(const struct verdict *verdict,
				      const struct verdict_files *files);

/* STATUS_OK, or if it was gated, perhaps STATUS_REGRESSION or STATUS_INCONCLUSIVE. */
enum exit_status verdict_status(const struct verdict *verdict);
