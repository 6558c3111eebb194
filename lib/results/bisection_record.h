/*
 * What a bisection adds to a manifest: the commits, their builds, and which rounds were trials.
 * Each commit that was built is a side, and each round is a pair of them. The answer is not stored,
 * but worked out from these and the runs.
 */
#pragma once

#include "base/error.h"
#include "stats/looks.h"

#include <stdbool.h>

#define BISECTION_MAX_COMMITS 100000
#define BUILDS_FOLDER "builds"
#define COMMIT_NAME_DIGITS 12

struct json_object;

/* Each is a child of the one before. */
struct line_record {
	char *merge; /* that brought this branch in; NULL for the first line, from GOOD to BAD */
	struct commit_record {
		char *hash, *subject;
		bool is_merge;
	} * commits;
	size_t count; /* at least one */
};

struct build_record {
	char *commit;
	char *log;
	char *files, *sha256; /* the folder of its products, and their digest; NULL if it failed */
	char *error;
};

/* Two commits in rounds of their own, judged at the planned looks. */
struct trial_record {
	char *source;
	int64_t line;
	char *before, *after;
	int64_t first_round, last_round; /* the latter is 0 while it goes on */
	double same_within_pct;
};

struct bisection_record {
	char *range;	    /* as it was given */
	struct looks looks; /* of each trial, counted from its first round */
	struct line_record *lines;
	size_t line_count; /* at least one */
	struct build_record *builds;
	size_t build_count;
	struct trial_record *trials;
	size_t trial_count;
	int64_t verdict_trial; /* from 1: the one that is the directory's verdict; 0 if none is */
};

void bisection_record_destroy(struct bisection_record *record);
DEFINE_AUTO(bisection_record)
void line_record_deinit(struct line_record *line);
void build_record_deinit(struct build_record *build);

void bisection_record_to_json(struct json_object *object, const struct bisection_record *record);
MUST_CHECK struct error *bisection_record_from_json(struct json_object *object,
						    struct bisection_record **out);

/* By a hash, or by a side's name. NULL, or the line's count, if there is none. */
struct build_record *bisection_find_build(const struct bisection_record *record, const char *hash);
size_t line_find_commit(const struct line_record *line, const char *hash);

/* The name of a commit's side. It lives to the end of the calling statement. */
struct commit_name {
	char text[COMMIT_NAME_DIGITS + 1];
};
struct commit_name commit_name(const char *hash);
