/*
 * Why B took more or less time than A, name by name. It works on breakdowns, so it serves every
 * part, and one run a side or many: with many, each figure is the mean of a run.
 */
#pragma once

#include "model/summary.h"
#include "report/report.h"

struct cause {
	const char *name; /* points into a breakdown */
	double count_a, count_b;
	int64_t total_a_ns, total_b_ns;
	int64_t delta_ns; /* B - A */
	/* These two sum to it: the change in count at A's time for each, and the rest. */
	int64_t count_delta_ns, each_delta_ns;
	bool counts_unsure;	     /* they differ, but perhaps only in what was recorded */
	double mean_a_ns, mean_b_ns; /* of those that were timed; NaN if none was */
};

struct causes {
	const char *kind, *clock;
	struct cause *items; /* by falling size of the difference, whatever its sign */
	size_t count;
	int64_t total_a_ns, total_b_ns; /* the items' sums */
};

struct causes causes_find(const struct breakdown *a, const struct breakdown *b);
void causes_deinit(struct causes *causes);

/* "slower per call", "called more often", and so on: whichever accounts for most of it. */
const char *cause_reason(const struct causes *causes, const struct cause *cause);

/* What stands before "time" in a sentence: "CPU", "GPU" or "wall". */
const char *causes_clock_name(const struct causes *causes);

/* A sentence on the whole difference, then one on each cause that matters. */
void causes_add_finding(const struct causes *causes, const char *label_a, const char *label_b,
			struct report *report);

/* Past so many rows, one more holds the rest, so that a split still sums to the whole. */
struct row_limits {
	size_t people, programs;
};

#define CAUSES_FOR_PEOPLE 10

/* The table "causes". */
void causes_add_table(const struct causes *causes, struct row_limits limits, struct report *report);
