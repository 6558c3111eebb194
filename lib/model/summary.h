/*
 * What is kept of a run when its rows are not: enough to compare many runs of any kind, and to
 * say where a difference comes from. A file may hold several runs.
 */
#pragma once

#include "base/arena.h"
#include "base/strlist.h"

#include <stdint.h>

/* The strings of metrics, losses and traits are constants, or lie in the summary's arena. */
struct metric {
	const char *name; /* "fps", "cpu_total_ns" */
	const char *unit; /* "fps", "ns" */
	bool higher_is_better;
	double value;
	bool perturbed; /* by the profiling of the same run, so that another value is preferred */
	/* Named "STATISTIC:TASK". There are many, so each counts only if its task is chosen. */
	bool of_task;
	bool outranks_elapsed; /* is the primary metric even where a command was timed */
	bool last_resort;      /* is the primary one only where there is no other */
	double step;	       /* one in the last digit, if it was read from text; else 0 */
};

#define SAMPLED_TIME_METRIC "sampled_total_ns"
#define SAMPLED_WEIGHT_METRIC "sampled_weight"
#define PRIMARY_TASK_STATISTIC "wakeup_p99_ns"

struct loss {
	const char *what; /* "implausible_gpu_rows" */
	int64_t count;
	bool is_routine; /* most runs have some, so it is no reason to doubt this one */
};

#define TRAIT_HASH_DIGITS 12

/* What must be the same in runs that are compared. */
struct trait {
	const char *name; /* "frame count" */
	const char *value;
};

struct name_total {
	char *name;
	int64_t count;
	int64_t total_ns;
	bool count_is_floor; /* more may have happened, too short to be recorded */
	int64_t untimed;     /* of the count, those that have no time on this clock */
};

/* The kind of the breakdowns of threads' time off the CPU, and their two clocks. */
#define WAIT_KIND "wait"
#define BLOCKED_CLOCK "blocked"
#define RUNNABLE_CLOCK "runnable"

/* Time by name, on one clock, summed over @runs runs. It owns its names. */
struct breakdown {
	const char *kind;  /* of the names: "call", "element", "span" or "task" */
	const char *clock; /* "cpu", "gpu" or "wall" */
	int64_t runs;
	bool omits_short; /* a name that is absent may have happened all the same */
	struct name_total *names;
	size_t count;
};

void breakdown_deinit(struct breakdown *breakdown);

/* Whether the two are of one kind and clock. */
bool breakdowns_match(const struct breakdown *a, const struct breakdown *b);

/* Appends a name that it does not hold yet. */
struct name_total *breakdown_add(struct breakdown *breakdown, const char *name);

struct run_summary {
	struct metric *metrics; /* the primary one first; what was not measured is absent */
	size_t metric_count;
	struct breakdown *breakdowns; /* one for each clock that was measured */
	size_t breakdown_count;
	struct loss *losses; /* only those that occurred */
	size_t loss_count;
	struct trait *traits;
	size_t trait_count;
	int64_t logged_frames; /* 0 unless it is a log of frames */
	struct stacks *stacks; /* it owns them; NULL if there are none */
	bool complete;
};

struct summary {
	struct run_summary *runs;
	size_t run_count;
	const char *command; /* that made the capture; NULL if it does not say */
	struct strlist warnings;
	struct arena arena;
};

struct summary *summary_create(void);
void summary_destroy(struct summary *summary);
DEFINE_AUTO(summary)

/* The result is valid until the next run is added. */
struct run_summary *summary_add_run(struct summary *summary);
void run_summary_add_metric(struct run_summary *run, struct metric metric);

/* The same for a time, of which less is better. */
void run_summary_add_time(struct run_summary *run, const char *name, int64_t ns);
void run_summary_add_trait(struct run_summary *run, struct trait trait);

/* Adds to one of the same name. Does nothing if its count is 0. */
void run_summary_add_loss(struct run_summary *run, struct loss loss);
