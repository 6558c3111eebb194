/*
 * All that a verdict rests on: for each workload and side, a few numbers from every run, and the
 * time by name summed over the runs. One summary is in memory at a time.
 */
#pragma once

#include "base/names.h"
#include "model/summary.h"
#include "results/capture.h"

struct measured_run {
	const char *label; /* "round 3", or the file */
	int64_t round;	   /* 0 where there were no rounds */
	struct metric *metrics;
	size_t metric_count;
	struct strlist flags;
};

/* A breakdown that grows. An index of @index is one of the breakdown's names too. */
struct breakdown_sum {
	struct breakdown total;
	struct names index;
	int64_t *run_ns; /* each run's total */
	size_t run_count;
};

/* Something that should be the same in all runs, and the values that it had. */
struct trait_values {
	const char *name;
	bool may_differ; /* between sides, though not within one */
	struct strlist values;
};

/* The runs of one workload on one side. */
struct run_group {
	struct measured_run *runs; /* by round */
	size_t run_count;
	size_t planned; /* 0 without a manifest */
	size_t failed;
	const char *first_failure;
	struct breakdown_sum *sums;
	size_t sum_count;
	struct trait_values *traits;
	size_t trait_count;
};

struct compared_workload {
	const char *key;	  /* what tells it from the others */
	const char *name;	  /* empty for nameless runs */
	struct run_group *groups; /* one for each side */
};

struct runs {
	const char *origin; /* the operands */
	struct strlist sides;
	size_t baseline;
	bool paired;
	const char *metric;	/* the manifest's choice, or NULL */
	double same_within_pct; /* the same, or 0 */
	const char *gap;	/* says which whole workloads are absent; NULL if none is */
	struct json_object *
		*hardware; /* each side's hardware description or NULL; or NULL itself */
	struct compared_workload *workloads;
	size_t workload_count;
	struct strlist warnings;
	size_t capture_warnings;
	struct arena arena;
};

void runs_deinit(struct runs *runs);

/* The number of sides if there is none of that name. */
size_t runs_side_index(const struct runs *runs, const char *name);

/* Finds or adds it, once the sides are known. The result is valid until the next is added. */
struct compared_workload *runs_workload(struct runs *runs, const char *key);

/* The result is valid until the group's next run is added. */
struct measured_run *group_add_run(struct run_group *group, const char *label, int64_t round);
void group_add_failure(struct runs *runs, struct run_group *group, const char *why);

/* The first value of a name stays, unless it was perturbed and this one is not. */
void run_add_metric(struct runs *runs, struct measured_run *run, struct metric metric);
const struct metric *run_find_metric(const struct measured_run *run, const char *name);

/* Takes what is kept of @summary into @run, which is one of @group's. */
void group_take_summary(struct runs *runs, struct run_group *group, struct measured_run *run,
			const struct run_summary *summary);

/* Why @summary's first run that is not whole cannot be used. */
const char *summary_fault(struct runs *runs, const struct summary *summary, const char *path);
void runs_take_warnings(struct runs *runs, const struct summary *summary);

/* "gears.trace on B", or "B" for nameless runs. It lies in the arena. */
const char *runs_group_name(struct runs *runs, const struct compared_workload *workload,
			    size_t side);

/* read_results.c: a result directory, or shards. With two, each must have one side. */
bool results_lie_in(const char *dir);
MUST_CHECK struct error *runs_read_results(struct runs *runs, const char *dir);
MUST_CHECK struct error *runs_read_results_as(struct runs *runs, const char *dir, size_t side);

/* Adds one more capture to @run, or a flag that says why not. */
void group_take_capture(struct runs *runs, struct run_group *group, struct measured_run *run,
			struct capture *capture);

/* read_plain.c: a directory of captures; one capture, as a side of the only workload. */
MUST_CHECK struct error *runs_read_directory(struct runs *runs, const char *dir, size_t side);
MUST_CHECK struct error *runs_read_capture(struct runs *runs, struct capture *capture, size_t side);

/* hardware_differences.c: takes in the hardware description @file of a result directory, unless
 * that is NULL. */
void runs_read_hardware(struct runs *runs, size_t side, const char *dir, const char *file);

/* unlike_work.c. A NULL @value is not known, and is not noted. */
void group_note_trait(struct runs *runs, struct run_group *group, struct trait trait,
		      bool may_differ);
void group_note_flags(struct runs *runs, struct run_group *group, const char *command);
void runs_warn_of_differences(struct runs *runs);
