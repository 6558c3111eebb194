/* What a configuration asks to be run, worked out and checked before any board is touched. */
#pragma once

#include "run/printed.h"
#include "run/runner.h"

struct plan_options {
	const char *program; /* its name, for those who wait for our lock */
	bool single_board;   /* as profile: the top-level device, and loose files */
	bool reinstall_tools, always_copy_traces;
	bool needs_result_dir; /* even for a single run */
	bool may_be_empty;     /* of workloads: to check a board alone */
	int64_t shard, shards; /* K of N, or 0 */
};

struct workload {
	const char *entry;	     /* a trace's path or URL; NULL for the command */
	char *source;		     /* how it is shown and recorded */
	size_t number;		     /* its place in the whole list, from 1, whatever the shard */
	const struct runner *runner; /* as far as can be told before any fetch */
	bool may_have_any_name;	     /* as its content is known, or profile was given it */
	bool shares_name;	     /* with another entry */
};

struct plan {
	struct plan_options options;
	struct harvest_config
		settings; /* runs is a number; max_runs is 0 unless that is the most */
	struct score_patterns patterns;
	struct arena arena;
	struct lease_owner owner;
	struct strlist device_names;
	struct testbed **testbeds;
	size_t testbed_count;
	struct side *sides;
	size_t side_count, baseline;
	struct workload *workloads;
	size_t workload_count, all_workloads; /* the latter with those of other shards */
	char *result_dir; /* with all shards; NULL where results are loose files */
};

MUST_CHECK struct error *plan_create(const struct config *config,
				     const struct plan_options *options, struct plan **out);
void plan_destroy(struct plan *plan);
DEFINE_AUTO(plan)

/* Adds a side that runs as the first does. The others may move. */
struct side *plan_copy_side(struct plan *plan, const char *name);

/* Whether the variants' own commands are the workload, there being no other. */
bool plan_runs_commands_of_variants(const struct harvest_config *settings);

/* Fails if a side is sure to fail with @trace. */
MUST_CHECK struct error *plan_vet(const struct plan *plan, const struct runner *runner,
				  const struct trace *trace);

/* The same for a workload, as far as can be told without fetching or unpacking. */
MUST_CHECK struct error *plan_vet_local(const struct plan *plan, const struct workload *workload);

/* A copy of @name that can be one part of a path. */
char *plan_file_name(const char *name);
