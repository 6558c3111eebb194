#include "measures/sched/samples.h"

#include "measures/sched/states.h"

const char *const sched_metric_keys[] = { "wakeup", "preemption", "activation", "runtime", NULL };
const char *const sched_metric_titles[] = { "wakeup latency", "preemption latency",
					    "activation interval", "runtime" };

struct sample_walk sample_walk(const struct sched_task *task, struct window window)
{
	/* What an earlier step began is no sample, but the state that it left still matters. */
	size_t before = sched_steps_until(task, window.first_ns - 1);
	const struct sched_step *state = before ? &task->steps[before - 1] : NULL;
	return (struct sample_walk){ task->steps + before,
				     task->steps + sched_steps_until(task, window.last_ns), window,
				     state };
}

static inline struct sched_sample between(enum sched_metric metric, const struct sched_step *first,
					  const struct sched_step *last)
{
	return (struct sched_sample){ metric, first ? last->start_ns - first->start_ns : 0, first,
				      last };
}

/* The sample that @step ends; if there is none, it has no first step. */
static inline struct sched_sample follow(struct sample_walk *walk, const struct sched_step *step)
{
	const struct sched_step *before = walk->state;
	enum sched_state was = before ? before->state : SCHED_UNKNOWN;
	struct sched_sample sample = { 0 };
	walk->state = step;
	if (step->state == SCHED_WOKEN) {
		sample = between(METRIC_ACTIVATION, step->born ? NULL : walk->activation, step);
		walk->activation = walk->burst = step;
		walk->burst_ns = 0;
	} else if (step->state == SCHED_RUNNING && sched_is_waiting(was)) {
		sample = between(was == SCHED_WOKEN ? METRIC_WAKEUP : METRIC_PREEMPTION, before,
				 step);
	} else if (step->state == SCHED_RUNNING && was == SCHED_BLOCKED) {
		walk->activation = NULL;
		walk->burst = step;
		walk->burst_ns = 0;
	} else if (step->state > SCHED_RUNNING && was == SCHED_RUNNING) {
		walk->burst_ns += step->start_ns - before->start_ns;
		if (step->state == SCHED_BLOCKED)
			sample = (struct sched_sample){ METRIC_RUNTIME, walk->burst_ns, walk->burst,
							step };
	} else {
		walk->activation = walk->burst = NULL;
	}
	return sample;
}

bool sample_walk_next(struct sample_walk *walk, struct sched_sample *sample)
{
	while (walk->next < walk->end) {
		const struct sched_step *step = walk->next++;
		if (step->migrated)
			continue;
		*sample = follow(walk, step);
		if (sample->first && sample->first->start_ns >= walk->window.first_ns)
			return true;
	}
	return false;
}

size_t durations_count_over(const struct durations *durations, int64_t threshold_ns)
{
	size_t count = 0;
	for (size_t i = 0; i < durations->count; i++)
		count += durations->ns[i] > threshold_ns;
	return count;
}

void task_measures_deinit(struct task_measures *measures)
{
	for (size_t metric = 0; metric < SCHED_METRICS; metric++)
		free(measures->samples[metric].ns);
}

void task_measures_add(struct task_measures *measures, const struct sched_trace *trace,
		       const struct sched_task *task, struct window window)
{
	struct sample_walk walk = sample_walk(task, window);
	for (const struct sched_step *step = walk.next; step < walk.end; step++) {
		measures->sleeps += step->state == SCHED_BLOCKED;
		measures->preemptions += step->state == SCHED_PREEMPTED && !step->migrated;
	}
	for (struct sched_sample sample; sample_walk_next(&walk, &sample);)
		durations_add(&measures->samples[sample.metric], sample.ns);
	struct sched_times times = sched_task_times(trace, task, window.first_ns, window.last_ns);
	for (size_t state = 0; state < SCHED_STATES; state++)
		measures->state_ns[state] += times.ns[state];
}

bool task_is_seen(const struct sched_task *task, struct window window)
{
	size_t before = sched_steps_until(task, window.first_ns - 1);
	if (sched_steps_until(task, window.last_ns) > before)
		return true;
	enum sched_state state = before ? task->steps[before - 1].state : SCHED_UNKNOWN;
	return state == SCHED_RUNNING || sched_is_waiting(state);
}

static int by_name(const void *a, const void *b)
{
	return strcmp((*(const struct sched_task *const *)a)->name,
		      (*(const struct sched_task *const *)b)->name);
}

void sched_measure_names(const struct sched_trace *trace, struct window window,
			 void (*visit)(void *context, const char *name,
				       struct task_measures *measures),
			 void *context)
{
	AUTO_FREE const struct sched_task **tasks = xcalloc(trace->task_count, sizeof(*tasks));
	size_t count = 0;
	for (size_t i = FIRST_THREAD; i < trace->task_count; i++) {
		if (task_is_seen(&trace->tasks[i], window))
			tasks[count++] = &trace->tasks[i];
	}
	qsort(tasks, count, sizeof(*tasks), by_name);
	for (size_t i = 0; i < count;) {
		const char *name = tasks[i]->name;
		TASK_MEASURES(measures);
		for (; i < count && !strcmp(tasks[i]->name, name); i++)
			task_measures_add(&measures, trace, tasks[i], window);
		visit(context, name, &measures);
	}
}
