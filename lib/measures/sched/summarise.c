#include "measures/summarise.h"

#include "measures/sched/samples.h"

static void add_metric(struct summary *summary, const char *statistic, const char *task, int64_t ns)
{
	run_summary_add_metric(
		summary->runs,
		(struct metric){ arena_printf(&summary->arena, "%s:%s", statistic, task), "ns",
				 .value = (double)ns, .of_task = true });
}

static void add_name(void *context, const char *name, struct task_measures *measures)
{
	struct summary *summary = context;
	for (size_t metric = 0; metric < SCHED_METRICS; metric++) {
		struct duration_stats stats = durations_stats(&measures->samples[metric]);
		const struct {
			const char *key;
			int64_t ns;
		} figures[] = { { "p99", stats.p99_ns },
				{ "p50", stats.p50_ns },
				{ "max", stats.max_ns } };
		for (size_t i = 0; i < ARRAY_SIZE(figures) && stats.count; i++) {
			AUTO_FREE char *statistic =
				xasprintf("%s_%s_ns", sched_metric_keys[metric], figures[i].key);
			add_metric(summary, statistic, name, figures[i].ns);
		}
	}
	add_metric(summary, "cpu_total_ns", name, measures->state_ns[SCHED_RUNNING]);

	struct run_summary *run = summary->runs;
	struct breakdown *running = &run->breakdowns[run->breakdown_count - 3];
	breakdown_add(running + 1, name)->total_ns = measures->state_ns[SCHED_BLOCKED];
	breakdown_add(running + 2, name)->total_ns =
		measures->state_ns[SCHED_WOKEN] + measures->state_ns[SCHED_PREEMPTED];
	struct name_total *total = breakdown_add(running, name);
	total->count = measures->sleeps + measures->preemptions;
	total->total_ns = measures->state_ns[SCHED_RUNNING];
}

/* Ids differ from run to run, so threads are pooled by name. */
void sched_summarise(const struct view *view, struct summary *summary)
{
	const struct sched_trace *trace = view->sched;
	struct run_summary *run = summary->runs;
	run_summary_add_loss(run, (struct loss){ "lost_events", (int64_t)trace->lost_events });
	run_summary_add_loss(
		run, (struct loss){ "gaps", (int64_t)trace->loss_count +
						    (trace->whole_from_ns > trace->first_ns) });
	if (!trace->switch_count)
		return;
	*ARRAY_PUSH(run->breakdowns, run->breakdown_count) = (struct breakdown){ "task", "cpu", 1 };
	*ARRAY_PUSH(run->breakdowns, run->breakdown_count) =
		(struct breakdown){ WAIT_KIND, BLOCKED_CLOCK, 1 };
	*ARRAY_PUSH(run->breakdowns, run->breakdown_count) =
		(struct breakdown){ WAIT_KIND, RUNNABLE_CLOCK, 1 };
	sched_measure_names(trace, view->window, add_name, summary);
}
