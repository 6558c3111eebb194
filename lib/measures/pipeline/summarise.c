/* A run may have several processes, each with a pipeline: the slowest counts, and times add up. */
#include "measures/summarise.h"
#include "measures/pipeline/paths.h"

static double sum_of(double a, double b)
{
	return isnan(a) ? b : isnan(b) ? a : a + b;
}

static struct metric time_metric(const char *name, int64_t ns)
{
	return (struct metric){ name, "ns", false, ns == NOT_SET ? NAN : (double)ns };
}

/* What was not measured keeps its place as NaN, for a later process. */
static void merge_metric(struct run_summary *run, struct metric metric,
			 double (*merge)(double, double))
{
	for (size_t i = 0; i < run->metric_count; i++) {
		if (!strcmp(run->metrics[i].name, metric.name)) {
			run->metrics[i].value = merge(run->metrics[i].value, metric.value);
			return;
		}
	}
	run_summary_add_metric(run, metric);
}

/* Takes @more. Elements of one name in several processes are summed. */
static void add_breakdown(struct run_summary *run, struct breakdown more)
{
	struct breakdown *sum = run->breakdowns, *end = sum + run->breakdown_count;
	while (sum < end && !breakdowns_match(sum, &more))
		sum++;
	if (sum == end && more.count) {
		*ARRAY_PUSH(run->breakdowns, run->breakdown_count) = more;
		return;
	}
	for (const struct name_total *name = more.names; name < more.names + more.count; name++) {
		size_t at = 0;
		while (at < sum->count && strcmp(sum->names[at].name, name->name) != 0)
			at++;
		if (at == sum->count)
			breakdown_add(sum, name->name);
		sum->names[at].count = sum_add(sum->names[at].count, name->count);
		sum->names[at].total_ns = sum_add(sum->names[at].total_ns, name->total_ns);
	}
	breakdown_deinit(&more);
}

void pipeline_summarise(const struct view *view, struct summary *summary)
{
	struct run_summary *run = summary->runs;
	LOADS(loads, view);
	const char *sink;
	struct longest_latency latency = longest_latency(view);
	merge_metric(run,
		     (struct metric){ "buffers_per_s", "buffers/s", true,
				      slowest_output(view, &loads, &sink),
				      .outranks_elapsed = true },
		     fmin);
	merge_metric(run, time_metric("latency_p50_ns", latency.p50_ns), fmax);
	merge_metric(run, time_metric("latency_p99_ns", latency.p99_ns), fmax);
	merge_metric(run, time_metric("element_total_ns", loads.wall_ns), sum_of);
	merge_metric(run, time_metric("cpu_total_ns", loads.cpu_ns), sum_of);
	run_summary_add_loss(run, (struct loss){ "lost_records", view->pipeline->lost, true });
	run_summary_add_loss(run, (struct loss){ "skipped_lines", view->pipeline->damaged_lines });
	for (int cpu = 0; cpu < 2; cpu++)
		add_breakdown(run, loads_breakdown(&loads, cpu));
}
