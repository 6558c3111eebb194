/* What a bisection has found, for people and programs. docs/bisect.md is the manual. */
#pragma once

#include "base/flags.h"
#include "bisect/bisection.h"

/* The bisections of all workloads of a result directory. */
struct culprits {
	char *dir;
	struct manifest *manifest;
	struct culprit {
		struct bisection *bisection;
		/* Of each step of its current line; without any, of its ends, if they were run. */
		struct verdict *verdicts[SEARCH_MAX_TRIALS];
		bool is_found; /* one commit, and the verdict bears it out */
	} * items;
	size_t count;
};

bool bisection_lies_in(const char *dir);

MUST_CHECK struct error *culprits_read(const char *dir, struct culprits **out);
void culprits_destroy(struct culprits *culprits);
DEFINE_AUTO(culprits)

/*
 * STATUS_OK if each workload whose ends differ has its commit, and there is one; STATUS_FAILURE if
 * one could not be finished; else STATUS_INCONCLUSIVE.
 */
enum exit_status culprits_status(const struct culprits *culprits);

/* With @full, also every build, and a plot of every run. */
void culprits_report(const struct culprits *culprits, bool full, struct report *report);
struct report *culprits_page(const struct culprits *culprits, bool full);

/* culprit_findings.c: the answer in words. */
void culprit_add_findings(const struct culprit *culprit, bool with_name, struct report *report);
/* The change between the ends and the steps' part in it, unless one of its verdicts is that. */
void culprit_add_ends(const struct culprit *culprit, struct report *report);

/* 1a2b3c4d5e6f "Its subject". The caller frees it. */
char *commit_title(const struct commit_record *commit);
