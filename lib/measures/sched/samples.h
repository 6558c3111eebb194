/* The four metrics of a thread, read off its steps. docs/metrics.md defines them. */
#pragma once

#include "model/sched.h"
#include "model/window.h"
#include "stats/duration_stats.h"

enum sched_metric {
	METRIC_WAKEUP,
	METRIC_PREEMPTION,
	METRIC_ACTIVATION,
	METRIC_RUNTIME,
	SCHED_METRICS
};

/* "wakeup", up to a NULL; and "wakeup latency". */
extern const char *const sched_metric_keys[], *const sched_metric_titles[];

struct sched_sample {
	enum sched_metric metric;
	int64_t ns;			/* a runtime is less than the time that it spans */
	const struct sched_step *first; /* the step at which it begins */
	const struct sched_step *last;	/* the step that ends it */
};

/* Yields the samples that lie wholly within the window, in the order of their ends. */
struct sample_walk {
	const struct sched_step *next, *end;
	struct window window;
	const struct sched_step *state; /* where the present one began; NULL if it is unknown */
	const struct sched_step *activation, *burst; /* NULL if forgotten */
	int64_t burst_ns;
};
struct sample_walk sample_walk(const struct sched_task *task, struct window window);
bool sample_walk_next(struct sample_walk *walk, struct sched_sample *sample);

/* Durations, none of them negative. A zeroed struct is empty. */
struct durations {
	int64_t *ns;
	size_t count;
};

static inline void durations_add(struct durations *durations, int64_t ns)
{
	*ARRAY_PUSH(durations->ns, durations->count) = ns;
}

/* Reorders them. */
static inline struct duration_stats durations_stats(struct durations *durations)
{
	return duration_stats_of(durations->ns, durations->count);
}

size_t durations_count_over(const struct durations *durations, int64_t threshold_ns);

/* What one thread did within a window, or several together. A zeroed struct is empty. */
struct task_measures {
	struct durations samples[SCHED_METRICS];
	int64_t state_ns[SCHED_STATES];
	int64_t sleeps, preemptions; /* how often it left a CPU */
};
#define TASK_MEASURES(name) CLEANUP(task_measures_deinit) struct task_measures name = { 0 }
void task_measures_deinit(struct task_measures *measures);
void task_measures_add(struct task_measures *measures, const struct sched_trace *trace,
		       const struct sched_task *task, struct window window);

/* Whether @task does anything within @window but sleep on. */
bool task_is_seen(const struct sched_task *task, struct window window);

/* Calls @visit for each name, in their order, with what all the threads of that name did. */
void sched_measure_names(const struct sched_trace *trace, struct window window,
			 void (*visit)(void *context, const char *name,
				       struct task_measures *measures),
			 void *context);
