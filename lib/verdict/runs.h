/*
 * All that a verdict rests on: for each workload and side, a few numbers from every run, and the
 * time by name summed over the runs. One summary is in memory at a time.
 */
#pragma once

#include "base/names.h"
#include "measures/stacks/sampled_runs.h"
#include "model/summary.h"
#include "results/capture.h"
#include "results/manifest.h"
#include "verdict/verdict.h"

struct measured_run {
	const char *label; /* "round 3", or the file */
	int64_t round;	   /* 0 where there were no rounds */
	struct metric *metrics;
	size_t metric_count;
	int64_t logged_frames; /* as in a summary */
	int64_t timer_step_ns; /* of its elapsed time; 0 if that is too fine to matter */
	size_t sampled;	       /* its place among the group's sampled runs plus one, or 0 */
	struct strlist flags;
};

/* A breakdown that grows. An index of @index is one of the breakdown's names too. */
struct breakdown_sum {
	struct breakdown total;
	struct names index;
	int64_t *run_ns; /* each run's total */
	size_t run_count;
};

/* What it means if runs differ in a trait. */
enum trait_kind {
	TRAIT_OF_WORK,	    /* they cannot be compared */
	TRAIT_OF_SIDE,	    /* the same, but only within a side */
	TRAIT_OF_PROFILING, /* what the profiler measured or slowed cannot be compared */
	TRAIT_OF_NAME,	    /* perhaps nothing: files get renamed */
};

/* Something that should be the same in all runs, and the first few values that it had. */
struct trait_values {
	const char *name;
	enum trait_kind kind;
	struct strlist values;
};

/* The runs of one workload on one side. */
struct run_group {
	struct measured_run *runs; /* by round */
	size_t run_count;
	size_t planned;	    /* 0 without a manifest */
	int64_t last_round; /* that was made, or failed */
	double look_level;  /* of the look that those lead to; 0 if their number was fixed */
	size_t failed;
	const char *failure;	 /* the first; of the workload's own, if there is any */
	bool failed_by_workload; /* it crashed or hung, at least once */
	bool has_captures;
	const char *replay_lines; /* whose flags were last noted */
	const char *untimed; /* why some run's elapsed time says nothing of the work, or NULL */
	struct side_picture {
		int64_t frame;
		const char *path, *checksum, *unchecked; /* as in a picture_record */
		double varies_pct;
	} * pictures;
	size_t picture_count;
	struct breakdown_sum *sums;
	size_t sum_count;
	struct sampled_runs sampled;
	struct trait_values *traits;
	size_t trait_count;
};

struct compared_workload {
	const char *key;	  /* what tells it from the others */
	const char *name;	  /* empty for nameless runs */
	struct run_group *groups; /* one for each side */
};

/* Where a side was measured. What is not known is NULL. */
struct side_origin {
	const char *device, *board, *swept;
	const char *experiment;	      /* its result directory, as a real path */
	struct json_object *hardware; /* the board's description */
};

struct runs {
	const char *origin; /* the operands */
	struct strlist sides;
	struct side_origin *origins; /* one for each side */
	size_t baseline;
	bool paired;
	const char *metric;	      /* the manifest's choice, or NULL */
	double same_within_pct;	      /* the same, or 0 */
	const char *gap;	      /* says which whole workloads are absent; NULL if none is */
	bool no_check;		      /* every manifest says so */
	double picture_tolerance_pct; /* the strictest of the manifests', or the user's */
	bool has_pictures;
	bool spares_captures; /* opens none of a run whose record has its time or its FPS */
	struct verdict_scope scope;
	size_t manifests;
	size_t all_workloads; /* under planned looks, with those that are not read; else 0 */
	struct compared_workload *workloads;
	size_t workload_count;
	struct names workload_keys; /* an id is an index of the workloads, while they are read */
	struct strlist warnings;
	size_t capture_warnings;
	struct arena arena;
};

void runs_deinit(struct runs *runs);

void runs_add_side(struct runs *runs, const char *name);

/* The number of sides if there is none of that name. */
size_t runs_side_index(const struct runs *runs, const char *name);

/* Finds or adds it, once the sides are known. The result is valid until the next is added. */
struct compared_workload *runs_workload(struct runs *runs, const char *key);

/* The result is valid until the group's next run is added. */
struct measured_run *group_add_run(struct run_group *group, const char *label, int64_t round);
void group_add_failure(struct runs *runs, struct run_group *group, const char *why,
		       bool by_workload);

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

/* Whether it is known that @side and the baseline had two boards; or shared no rounds. */
bool runs_differ_in_board(const struct runs *runs, size_t side);
bool runs_differ_in_time(const struct runs *runs, size_t side);

/*
 * read_results.c: a result directory, or shards. To be read as one @side, it must have only one, or
 * be the folder of one.
 */
bool results_lie_in(const char *dir);
bool results_have_sides(const char *dir); /* more than one */
bool results_have_side_in(const char *dir);
MUST_CHECK struct error *runs_read_results(struct runs *runs, const char *dir);
MUST_CHECK struct error *runs_read_results_as(struct runs *runs, const char *dir, size_t side);
MUST_CHECK struct error *runs_read_side_folder(struct runs *runs, const char *dir, size_t side);
/* The same for manifests that are read already: with all their sides, however few; or one. */
struct shards;
MUST_CHECK struct error *runs_read_shards(struct runs *runs, const struct shards *shards);
MUST_CHECK struct error *runs_read_shards_as(struct runs *runs, const struct shards *shards,
					     const char *name, size_t side);

/* verdict.c: the runs of one operand or two, even if they are of a single side. */
MUST_CHECK struct error *runs_read_any(struct runs *runs, const struct operand *operands,
				       size_t count);

/* read_record.c */
struct record_place {
	const struct manifest *manifest;
	const char *dir;
	bool captures_lead; /* their metrics come before a command's elapsed time */
};
/* Of a run that succeeded. Fails, and adds none, if it gives no figure. */
MUST_CHECK struct error *group_add_record(struct runs *runs, struct run_group *group,
					  const struct record_place *place,
					  const struct run_record *record);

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
		      enum trait_kind kind);
void runs_warn_of_differences(struct runs *runs);

/*
 * Why @side and the baseline cannot be compared on @workload, or NULL. With @profiled, on a metric
 * that a profiler measured or slowed. It lies in the arena.
 */
const char *runs_unlike_work(struct runs *runs, const struct compared_workload *workload,
			     size_t side, bool profiled);

/* Two operands of one workload each meet whatever its names, if other work would be noticed. */
void runs_join_lone_workloads(struct runs *runs, bool no_check);

/* replay_flags.c: notes the traits of the shell lines that replayed a trace. */
void group_note_flags(struct runs *runs, struct run_group *group, const char *lines);
