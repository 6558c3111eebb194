/* What a verdict holds, for the files that present it. */
#pragma once

#include "measures/stacks/function_causes.h"
#include "verdict/judge.h"
#include "verdict/metrics.h"
#include "verdict/runs.h"
#include "verdict/verdict.h"

/* One metric of one workload, on one side against the baseline. */
struct metric_comparison {
	const struct compared_workload *workload;
	size_t side;
	struct metric metric; /* without a value; its name is NULL if no run gave any metric */
	const char *label;    /* the metric, for people */
	bool primary;
	struct judgement judgement;
	enum outcome outcome;	/* the judgement's, unless one of the following stands in its way */
	const char *unlike;	/* says how the sides' work differs; NULL if they can be compared */
	bool unlike_in_amounts; /* which vary, so that a few runs may mislead */
	const char *other_pictures; /* says how those differ; NULL unless they were seen to */
	const char *untimed;	    /* why the metric says nothing of the work; NULL if it does */

	/* Only where it is primary. */
	const char *lack; /* says which runs are missing; NULL if none is */
	enum gate gate;
	struct function_causes *functions; /* NULL unless both sides have stacks */
	struct function_causes *libraries; /* NULL unless they name a cause where those do not */
};

/* Why a comparison is inconclusive, or its gate undecided. Of several, the first counts. */
enum open_reason {
	REASON_NONE,
	REASON_UNLIKE_WORK,
	REASON_OTHER_PICTURES,
	REASON_UNTIMED,
	REASON_FAILED_RUNS,
	REASON_MISSING_RUNS,
	REASON_NOT_POSITIVE,
	REASON_TOO_FEW_RUNS,
	REASON_COARSE_STEPS,
	REASON_DEPENDENT_ROUNDS,
	REASON_NOISE,
	REASONS
};

/* Over the primary metrics of one side's workloads. */
struct geomean {
	size_t workloads;
	const struct metric_comparison
		*first; /* NULL if the metrics differ: then a rise is for the better */
	double change_pct, low_pct, high_pct;
};

/* One frame, as the baseline and another side drew it. */
struct picture_pair {
	const struct compared_workload *workload;
	size_t side;
	int64_t frame;
	const struct side_picture *a, *b; /* NULL where none was taken */
	const char *unchecked;		  /* why not; NULL if it was, and then: */
	double differing_pct;
	bool differs, is_last;
};

struct verdict {
	struct runs runs;
	struct verdict_options options; /* with the defaults filled in */
	struct metric_comparison
		*comparisons; /* by workload, then side; the primary metric first */
	size_t count;
	size_t primary_count;
	size_t sharing_count; /* that share the chance of a false alarm: those, and any not read */
	struct picture_pair *pictures;
	size_t picture_count;
	enum gate gate;
};

#define FOR_EACH_COMPARISON(name, verdict)                                                         \
	for (const struct metric_comparison *(name) = (verdict)->comparisons;                      \
	     (name) < (verdict)->comparisons + (verdict)->count; (name)++)

/* Fills in the comparisons and the gate from the runs and the options, and flags outliers. */
MUST_CHECK struct error *verdict_compare(struct verdict *verdict);

/* All that follows the reading of the runs, that included. */
MUST_CHECK struct error *verdict_conclude(struct verdict *verdict);

enum exit_status gate_status(const struct verdict_options *options, enum gate gate);

/* Says which runs of @group are missing, if any are. */
void group_add_lack(struct strbuf *text, const char *side,
		    const struct metric_comparison *comparison, const struct run_group *group);

struct geomean verdict_geomean(const struct verdict *verdict, size_t side);

/* @run's value of what @comparison compares, or NULL. */
const struct metric *comparison_value(const struct metric_comparison *comparison,
				      const struct measured_run *run);

static inline const char *verdict_side(const struct verdict *verdict, size_t side)
{
	return verdict->runs.sides.items[side];
}

static inline const char *verdict_baseline(const struct verdict *verdict)
{
	return verdict_side(verdict, verdict->runs.baseline);
}

static inline const struct run_group *baseline_runs(const struct verdict *verdict,
						    const struct metric_comparison *comparison)
{
	return &comparison->workload->groups[verdict->runs.baseline];
}

static inline const struct run_group *side_runs(const struct metric_comparison *comparison)
{
	return &comparison->workload->groups[comparison->side];
}

/* verdict_report(), under a title. */
struct report *verdict_page(const struct verdict *verdict, bool full);

/* unlike_amounts.c: how the captures show that the sides did not do, or trace, equally much, or
 * NULL. */
const char *comparison_unlike_amounts(struct verdict *verdict,
				      const struct metric_comparison *comparison);

/* standing.c: whether no number of runs would give it an outcome. */
bool comparison_is_hopeless(const struct metric_comparison *comparison);

/* pictures.c. The first returns how they differ, or NULL. */
const char *verdict_compare_pictures(struct verdict *verdict,
				     const struct compared_workload *workload, size_t side);
void verdict_add_picture_findings(const struct verdict *verdict, struct report *report);
void verdict_add_pictures(const struct verdict *verdict, bool full, struct report *report);

/* reasons.c */
struct reason_words {
	const char *key;   /* for programs */
	const char *brief; /* for a table; NULL where advice on the number of runs says more */
};
extern const struct reason_words reason_words[REASONS];
enum open_reason comparison_reason(const struct verdict *verdict,
				   const struct metric_comparison *comparison);
/* NaN unless more runs are what it takes. */
double comparison_runs_to_settle(const struct verdict *verdict,
				 const struct metric_comparison *comparison);
/* Sentences, each after a space: what stands in the way of the outcome, or of the gate. */
void comparison_add_reason(const struct verdict *verdict,
			   const struct metric_comparison *comparison, struct strbuf *text);
void comparison_add_gate_reason(const struct verdict *verdict,
				const struct metric_comparison *comparison, struct strbuf *text);
/* What a reader should know of how a primary comparison came about, even where it is decided. */
void comparison_list_caveats(const struct verdict *verdict,
			     const struct metric_comparison *comparison, struct strlist *caveats);

/* wording.c */
struct quantity change_text(double pct);
void interval_add(struct strbuf *text, double low_pct, double high_pct);
/* "is worse than BASELINE", and "SIDE is at most 5% worse". */
void outcome_add(struct strbuf *text, enum outcome outcome, const char *baseline);
void gate_add(struct strbuf *text, const char *side, enum gate gate, double limit_pct);
/* Whole sentences on the outcome, and on the gate, without the workload's name. */
void comparison_describe(const struct verdict *verdict, const struct metric_comparison *comparison,
			 struct strbuf *text);
void comparison_describe_gate(const struct verdict *verdict,
			      const struct metric_comparison *comparison, struct strbuf *text);

/* The side, the change and its cause in @lead, and all else in @rest. False without an interval. */
bool comparison_describe_briefly(const struct verdict *verdict,
				 const struct metric_comparison *comparison, struct strbuf *lead,
				 struct strbuf *rest);

/* findings.c */
void verdict_add_findings(const struct verdict *verdict, struct report *report);
void verdict_add_warnings(const struct verdict *verdict, struct report *report);
void verdict_add_method(const struct verdict *verdict, struct report *report);

/* cause_findings.c. Each returns whether both sides have time by name. */
bool comparison_add_cause_findings(const struct verdict *verdict,
				   const struct metric_comparison *comparison,
				   struct report *report);
/* The one name that accounts for most of a change for the worse, or NULL. The caller frees it. */
char *comparison_main_cause(const struct verdict *verdict,
			    const struct metric_comparison *comparison);
#define CAUSE_ROWS_FOR_PEOPLE 8
#define CAUSE_ROWS_FOR_PROGRAMS 100
enum cause_detail {
	CAUSES_FOR_PROGRAMS = 1 << 0,
	CAUSES_TABLE = 1 << 1,
	CAUSES_PLOT = 1 << 2,
};
bool comparison_add_cause_details(const struct verdict *verdict,
				  const struct metric_comparison *comparison, unsigned details,
				  struct report *report);

/* function_findings.c */
bool comparison_has_stacks(const struct verdict *verdict,
			   const struct metric_comparison *comparison);
/* Sets the functions and libraries of a primary one, or adds a warning on why not. */
void comparison_find_functions(struct verdict *verdict, struct metric_comparison *comparison);
/* Why the sides' sums of samples cannot be compared, or NULL. */
const char *comparison_unlike_sampling(struct verdict *verdict,
				       const struct metric_comparison *comparison);
/* The function or library that makes most of the change, or NULL. */
const char *comparison_main_function(const struct metric_comparison *comparison);
/* Whether a verdict has something to say of them. @in_full is for explain, which always has. */
bool comparison_shows_functions(const struct metric_comparison *comparison);
void comparison_add_function_findings(const struct metric_comparison *comparison, bool in_full,
				      struct report *report);
void comparison_add_function_details(const struct verdict *verdict,
				     const struct metric_comparison *comparison, unsigned details,
				     struct report *report);

/* tables.c. Without @full, people see only some rows of the long ones. */
void verdict_add_tables(const struct verdict *verdict, bool full, struct report *report);
void verdict_add_exploratory(const struct verdict *verdict, bool full, struct report *report);
void verdict_add_flagged(const struct verdict *verdict, bool full, struct report *report);

/* hardware_differences.c */
void verdict_add_hardware_findings(const struct verdict *verdict, struct report *report);
void verdict_add_hardware_table(const struct verdict *verdict, bool full, struct report *report);

/* plots.c */
void verdict_plot_sweep(const struct verdict *verdict, const struct metric_comparison *primary,
			struct report *report);
void verdict_plot_changes(const struct verdict *verdict, struct report *report);
void verdict_plot_runs(const struct verdict *verdict, const struct metric_comparison *primary,
		       struct report *report);

/* junit.c */
MUST_CHECK struct error *verdict_save_junit(const struct verdict *verdict, const char *path);
