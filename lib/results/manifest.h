/*
 * manifest.json, the index of a result directory: what was to be run, and how each run went.
 * harvest saves it after every run, and analyze reads it. docs/results.md gives the format.
 * Paths are relative to the directory, and a text that is not known is NULL.
 */
#pragma once

#include "base/error.h"
#include "base/names.h"
#include "base/strlist.h"
#include "stats/looks.h"

#include <stdint.h>

#define MANIFEST_NAME "manifest.json"
#define MANIFEST_JOURNAL_NAME "manifest.journal"
#define MANIFEST_VERSION 2
#define ELAPSED_METRIC "elapsed_ns"
#define TIMER_METER "meter"
#define TIMER_SHELL "shell"
#define SUITE_SCORE_METRIC "score"
#define SCENE_METRIC "scene_fps" /* of glmark2 and vkmark; the scene follows a colon */
#define FAILED_BY_WORKLOAD "workload"
#define FAILED_BY_BOARD "board"

/* Named numbers. Each name ends in its unit, or has it before a colon: "energy_j:hwmon0". */
struct readings {
	struct named_value {
		char *name;
		double value;
	} * items;
	size_t count;
};

void readings_set(struct readings *readings, const char *name, double value);
/* Sets "NAME:SOURCE", or "NAME" if @source is NULL, unless @value is NaN or infinite. */
void readings_set_for(struct readings *readings, const char *name, const char *source,
		      double value);
void readings_add(struct readings *readings, const char *name, double value); /* to 0, if new */
const struct named_value *readings_find(const struct readings *readings, const char *name);
void readings_deinit(struct readings *readings);

struct side_record {
	char *name;
	char *device, *variant, *board, *exec_env;
	char *swept;		 /* "NAME=value" of a sweep, in which its name ends */
	struct strlist settings; /* "KEY DIGEST" for all that defines the side, for -resume */
	char *settings_sha256;	 /* of those */
	char *hardware;		 /* the file that describes the board */
};

struct run_record {
	char *workload; /* its name */
	char *source;	/* the entry of Harvest.traces, or the command */
	char *side;
	/* From 1. Runs of one workload and round were made together: a pair. Warm-up rounds count
	 * up to 0, and are kept only if the workload failed. */
	int64_t round;
	char *status; /* "ok" or "failed" */
	char *error;
	/* Of a failed run: "workload" if it crashed, hung or gave no whole result; "board" if it
	 * never had its chance, as after a lost link. */
	char *failed_by;
	int64_t attempts; /* 1, and one more for each replay that a lost link cut short */
	char *started;	  /* 2024-01-31T12:00:00Z */

	struct strlist captures;    /* files that analyze reads; the replay's profile comes first */
	struct strlist attachments; /* other files: a command's output, sensor samples */
	struct readings file_bytes; /* the size of each of those */
	struct readings metrics;    /* measured around the run: "elapsed_ns" of a command */
	struct strlist higher_is_better; /* the names of those of which more is better */
	struct readings steps;	   /* of those that were read from text: one in the last digit */
	char *timer;		   /* that gave "elapsed_ns"; see run_record_timer() */
	int64_t timer_step_ns;	   /* of that timer; 0 if it is not known */
	char *untimed;		   /* why "elapsed_ns" says nothing of the work; NULL if it does */
	struct strlist collectors; /* that slowed the workload while its figure was measured */
	struct strlist flags;	   /* reasons for doubt, such as "throttled: ..." */

	char *trace_sha256;	 /* NULL for a command */
	struct strlist commands; /* one for each pass, with placeholders where the paths were */
	struct strlist env;	 /* NAME=value */
	char *renderer;
	double fps; /* of the first Rendered line; 0 if there is none */
	struct readings state_before, state_after; /* temperatures and frequencies */
};

void run_record_deinit(struct run_record *run);
bool run_record_is_ok(const struct run_record *run);
bool run_record_workload_failed(const struct run_record *run);

/* TIMER_METER or TIMER_SHELL; NULL if the run has no elapsed time. */
const char *run_record_timer(const struct run_record *run);

enum direction {
	LOWER_IS_BETTER,
	HIGHER_IS_BETTER,
};
void run_record_add_metric(struct run_record *run, const char *name, double value,
			   enum direction direction);

#define NO_FRAME (-1)

/* Of one frame of a replay on one side. */
struct picture_record {
	char *source, *side;
	int64_t frame;	   /* from 0; NO_FRAME if the side gave none at all */
	char *file;	   /* PNG */
	char *checksum;	   /* MD5 of its pixels */
	char *unchecked;   /* why there is none; else NULL */
	double varies_pct; /* of its pixels, in a second take; 0 also if there was none */
};

struct manifest {
	int version; /* of the file that it was read from */
	char *written_by, *created;
	char *label; /* of the build; without one, the directory's name serves */
	int64_t seed, rounds, warmup_rounds;
	struct looks looks;    /* of -runs auto; @rounds is then the most that are made */
	int64_t all_workloads; /* with those of the other shards; 0 if that is not known */
	int64_t shard, shards; /* K and N; 0 if the work was not split */
	char *baseline;
	char *metric;		/* the user's choice of primary metric */
	double same_within_pct; /* 0 means the default */
	double picture_tolerance_pct;
	bool no_check;		/* sides are compared even if they did unlike work */
	struct strlist sources; /* every workload that this directory is meant to hold */
	struct side_record *sides;
	size_t side_count;
	struct run_record *runs; /* in the order in which they ended */
	size_t run_count;
	struct picture_record *pictures;
	size_t picture_count;
	struct bisection_record *bisection; /* NULL unless the sides are commits */

	struct names run_keys; /* for manifest_find_run() */
	size_t *run_of_key;
	size_t written_count; /* of the runs, those in the file; the journal has the others */
	int64_t saved_ns;     /* when the last one was saved */
};

struct manifest *manifest_create(void);
void manifest_destroy(struct manifest *manifest);
DEFINE_AUTO(manifest)

MUST_CHECK struct error *manifest_read(const char *dir, struct manifest **out);

/* Replaces the file in one step, and durably. It then holds all, and there is no journal. */
MUST_CHECK struct error *manifest_write(struct manifest *manifest, const char *dir);

/* Takes @run over. */
void manifest_add_run(struct manifest *manifest, struct run_record *run);

/* Saves the run that was added last, durably, at a cost that does not grow with the others. */
MUST_CHECK struct error *manifest_save_run(struct manifest *manifest, const char *dir);

/* The rounds that a trial of its bisection has had: up to its last, or all that are whole so far.
 */
struct trial_record;
int64_t manifest_trial_rounds(const struct manifest *manifest, const struct trial_record *trial);

/* Whether there is anything to lose: a run, or with @or_build also the products of a commit. */
bool manifest_has_results(const struct manifest *manifest, bool or_build);

struct run_record *manifest_find_run(const struct manifest *manifest, const char *source,
				     const char *side, int64_t round);
