/* What a history holds, for the files that fill and present it. Texts lie in an arena. */
#pragma once

#include "history/history.h"
#include "results/shards.h"
#include "stats/steps.h"
#include "verdict/comparison.h"

#define HISTORY_MAX_DIRECTORIES 20000
#define HISTORY_MAX_POINTS 3000 /* of one trend: finding its steps takes time by the square */
#define HISTORY_NIGHT_S (12 * 3600)

struct stored_result;

/* One workload on one side in one build. */
struct trend_point {
	struct stored_result *result;
	size_t build;
	const char *workload, *source, *side;
	const char *recorded_side; /* its name in the manifest */
	const char *board;	   /* may be NULL */
	bool was_run;		   /* without a run, the workload's name is not known */
	bool side_is_board;	   /* it is the only side, and is named after its board */
	struct metric metric; /* with the median, or NaN; its name is NULL if no run gave any */
	double error;	      /* the standard error of the median's logarithm; 0 if unknown */
	size_t runs, failed;
	const char *lack;     /* says which runs are missing; NULL if none is */
	const char *untimed;  /* as in a run_group */
	const char *work;     /* is equal where like work was done */
	const char *pictures; /* their checksums; empty if there are none */
	bool has_captures, is_odd;
};

/* What is kept of a directory with a manifest. */
struct stored_result {
	const char *dir;
	const char *fault;	     /* why it cannot be read, or NULL */
	const char *label, *created; /* as the manifest has them */
	int64_t time_s;		     /* of creation; the file's, if @is_undated */
	bool is_undated, is_bisection;
	double uptime_s;      /* of the board, which orders those of one second */
	const char *identity; /* is shared by copies; NULL if nothing tells */
	size_t run_count;
	int64_t shard, shards;
	double same_within_pct;
	bool no_check;
	struct trend_point *points;
	size_t point_count;
	struct shards opened; /* only while steps near it are explained */
	struct arena arena;
};

/* A result directory, or the shards of one. */
struct history_build {
	const char *dir, *label;
	struct stored_result **results; /* by time */
	size_t result_count;
	const char *gap; /* says that shards are missing; NULL if none is */
};

/* How two points of a trend differ, beyond their figures. What is not known is NULL. */
struct point_contrast {
	const char *changes; /* "kernel 6.1 → 6.6; trace 12ab → 34cd" */
	const char *bisect;  /* the command that would find the commit */
	const char *other_pictures;
	const char *main_cause; /* the name in which most of a slowdown lies */
	struct report *causes;	/* findings and tables */
};

struct trend_step {
	struct level_change level; /* its indexes are of the trend's values */
	double before, after;
	struct point_contrast contrast;
};

/* The newest point of a trend, against those since its last step. */
struct newest_verdict {
	const struct trend_point *point; /* NULL if the newest build lacks the trend */
	size_t first, count;		 /* of the values that it is judged against */
	bool follows_slide;		 /* which is among those */
	struct judgement judgement;
	enum gate gate;
	enum open_reason obstacle; /* to any outcome but a worse one; REASON_NONE if none is */
	const char *why;	   /* that, as a sentence */
	struct point_contrast contrast;
};

struct trend {
	const char *name; /* the workload; with its side, where there are several */
	struct metric metric;
	const char *metric_label;
	struct trend_point **points; /* by build */
	size_t point_count;
	/* Of those, the ones with a usable figure, and its logarithm. */
	struct trend_point **valued;
	double *values;
	size_t value_count;
	double least_noise;
	double noise, least_step; /* as in level_changes */
	struct trend_step *steps; /* and slides */
	size_t step_count;
	struct newest_verdict newest;
};

struct history {
	const char *dir;
	struct history_options options; /* with the defaults filled in */
	struct stored_result *results;
	size_t result_count;
	struct history_build *builds; /* by time */
	size_t build_count;
	struct trend *trends;
	size_t trend_count;
	size_t tested_count; /* of those, the ones that are long enough to show a step */
	const char *gap;     /* why the newest build may not be all there; NULL if it is */
	enum gate gate;
	struct strlist warnings, notes;
	struct arena arena;
};

#define FOR_EACH_TREND(name, history)                                                              \
	for (struct trend * (name) = (history)->trends;                                            \
	     (name) < (history)->trends + (history)->trend_count; (name)++)

static inline const char *point_label(const struct history *history,
				      const struct trend_point *point)
{
	return history->builds[point->build].label;
}

static inline bool trend_is_worse_by(const struct trend *trend, double change)
{
	return trend->metric.higher_is_better ? change < 0 : change > 0;
}

/* stored.c: reads every result directory in or below the history's. */
MUST_CHECK struct error *history_read_results(struct history *history);
void stored_result_deinit(struct stored_result *result);

/* builds.c */
MUST_CHECK struct error *history_list_builds(struct history *history);

/* trends.c */
MUST_CHECK struct error *history_find_trends(struct history *history);
/* Of its first @count values. All trends share the chance of a false step. */
struct level_changes trend_changes(const struct history *history, const struct trend *trend,
				   size_t count);

/* newest.c */
void history_judge_newest(struct history *history);

/* contrast.c: between the values @before and @after of @trend, and the few beyond each. */
void trend_contrast(struct history *history, const struct trend *trend, size_t before, size_t after,
		    struct point_contrast *contrast);
/* The same, for the pictures of two points alone. */
const char *points_other_pictures(struct history *history, const struct trend_point *before,
				  const struct trend_point *after);

/* bisect_line.c: NULL unless the labels name two commits. */
const char *history_bisect_line(struct history *history, const struct trend_point *good,
				const struct trend_point *bad, const struct run_record *run,
				const struct side_record *side);
/* A command or variable of a record, with [[files]] for where that was. The caller frees it. */
char *recorded_as_given(const char *text);

/* findings.c: whole sentences, without the trend's name. */
void step_describe(const struct history *history, const struct trend *trend,
		   const struct trend_step *step, struct strbuf *text);
void newest_describe(const struct history *history, const struct trend *trend, struct strbuf *text);
void newest_describe_gate(const struct history *history, const struct trend *trend,
			  struct strbuf *text);
const char *newest_reason(const struct newest_verdict *newest);
/* Whether it is a change that is not yet a step, or is what keeps the gate from passing. */
bool newest_stands_out(const struct history *history, const struct trend *trend);
void contrast_list(const struct point_contrast *contrast, struct strlist *lines);
/* The findings on causes, joined; NULL if there are none. The caller frees it. */
char *contrast_cause(const struct point_contrast *contrast);

/* tables.c */
void history_add_tables(const struct history *history, unsigned details, struct report *report);

/* plots.c */
void history_add_plots(const struct history *history, struct report *report);
