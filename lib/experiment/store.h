/*
 * Where runs are kept: in a result directory with its manifest, or else as loose files in each
 * board's localProfileDir. Either way a file appears whole, and no result replaces another.
 */
#pragma once

#include "experiment/plan.h"
#include "run/run.h"

struct store {
	const struct plan *plan;
	char *dir;		   /* this shard's; NULL for loose files */
	struct manifest *manifest; /* also kept for loose files, but never written */
	int lock_fd;
	pthread_mutex_t mutex;
};

/* With @resume, takes over the finished runs of an earlier harvest of the same plan. */
MUST_CHECK struct error *store_open(const struct plan *plan, bool resume, struct store **out);
/* The same for commits as sides. Takes @bisection over, which must be the earlier one, if any. */
MUST_CHECK struct error *store_open_bisection(const struct plan *plan, bool resume,
					      struct bisection_record *bisection,
					      struct store **out);
void store_destroy(struct store *store);
DEFINE_AUTO(store)

/* If @err is an interruption, adds how to go on. Returns @err. */
MUST_CHECK struct error *store_advise_resume(const struct store *store, struct error *err);

/* For one that the plan has gained by plan_copy_side(). */
void store_add_side(struct store *store, const struct side *side);

/* Leaves the manifest as one file. Not while runs are being added. */
MUST_CHECK struct error *store_save(struct store *store);

/* The directory for a side's files. The caller frees it. */
char *store_side_dir(const struct store *store, const struct side *side);

/* A name for the workload that no other has. Fails if earlier runs were of another trace. */
MUST_CHECK struct error *store_name_workload(struct store *store, const struct workload *workload,
					     const struct trace *trace, char **name);

/* Takes the side's hardware description, if it has a new one. A failure is a warning. */
void store_keep_description(struct store *store, struct side *side);

bool store_has_run(struct store *store, const struct workload *workload, const struct side *side,
		   int64_t round);

/*
 * Names the run's files and records it, as failed if there is a @failure. Takes the record over.
 * From any thread.
 */
MUST_CHECK struct error *store_add(struct store *store, const struct workload *workload,
				   const char *name, int64_t round, struct run *run,
				   const struct error *failure);
