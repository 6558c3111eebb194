#include "formats/gstreamer/format.h"

#include "formats/gstreamer/commands/commands.h"
#include "formats/gstreamer/log/lines.h"
#include "formats/tracer_file/reader.h"
#include "formats/tracer_file/rotated.h"

#include <inttypes.h>

static bool plugin_sniff(const char *head, size_t length)
{
	return tracer_file_sniff(head, length, TRACER_PRODUCER_GSTREAMER);
}

static bool sniff(const char *head, size_t length)
{
	return plugin_sniff(head, length) || dot_sniff(head, length) || log_sniff(head, length);
}

static char *recording(struct input *input)
{
	size_t length;
	const char *head = input_head(input, &length);
	return plugin_sniff(head, length) ? rotated_set_of(input_name(input)) : NULL;
}

static struct error *read_pipeline(struct input *input, const struct strlist *parts,
				   struct strlist *warnings, struct pipeline **out)
{
	size_t length;
	const char *head = input_head(input, &length);
	TRY(plugin_sniff(head, length) ? pipeline_read_plugin(input, parts, out)
	    : dot_sniff(head, length)  ? pipeline_read_dot(input, out)
				       : pipeline_read_log(input, out));
	for (size_t i = 0; i < (*out)->warnings.count; i++)
		strlist_addf(warnings, "%s: %s", input_name(input), (*out)->warnings.items[i]);
	return NULL;
}

static struct error *load(struct input *input, struct capture *capture)
{
	struct pipeline *pipeline;
	TRY(read_pipeline(input, &capture->parts, &capture->warnings, &pipeline));
	capture->data = pipeline;
	capture->complete = pipeline->complete;
	capture->times = pipeline->times;
	capture->extent = pipeline->origin == ORIGIN_DOT
				  ? xasprintf("%zu elements", pipeline->element_count)
				  : xasprintf("%" PRId64 " records", pipeline->records);
	return NULL;
}

static void add_time(struct run_summary *run, const char *name, int64_t ns)
{
	if (ns != NOT_SET)
		run_summary_add_metric(run, (struct metric){ name, "ns", false, (double)ns });
}

static void add_metrics(const struct scene *scene, const struct loads *loads,
			struct run_summary *run)
{
	const char *sink;
	double rate = slowest_output(scene, loads, &sink);
	if (!isnan(rate))
		run_summary_add_metric(run, (struct metric){ "buffers_per_s", "buffers/s", true,
							     rate, .outranks_elapsed = true });
	struct longest_latency latency = longest_latency(scene);
	add_time(run, "latency_p50_ns", latency.p50_ns);
	add_time(run, "latency_p99_ns", latency.p99_ns);
	add_time(run, "element_total_ns", loads->wall_ns);
	add_time(run, "cpu_total_ns", loads->cpu_ns);
}

/* Rates need the links, which are known only at the end, so this keeps the series until then. */
static struct error *summarise_parts(struct input *input, const struct strlist *parts,
				     struct summary *summary)
{
	AUTO(pipeline) *pipeline = NULL;
	TRY(read_pipeline(input, parts, &summary->warnings, &pipeline));
	struct scene scene = scene_of_all(pipeline, input_name(input));
	LOADS(loads, &scene);
	struct run_summary *run = summary_add_run(summary);
	run->complete = pipeline->complete;
	add_metrics(&scene, &loads, run);
	for (int cpu = 0; cpu < 2; cpu++) {
		struct breakdown breakdown = loads_breakdown(&loads, cpu);
		if (breakdown.count)
			*ARRAY_PUSH(run->breakdowns, run->breakdown_count) = breakdown;
	}
	run_summary_add_loss(run, (struct loss){ "lost_records", pipeline->lost, true });
	run_summary_add_loss(run, (struct loss){ "skipped_lines", pipeline->damaged_lines });
	return NULL;
}

static void destroy(void *data)
{
	pipeline_destroy(data);
}

static void list_names(const struct capture *capture, struct strlist *names)
{
	const struct pipeline *pipeline = capture->data;
	for (size_t i = 0; i < pipeline->element_count; i++)
		strlist_add(names, pipeline->elements[i]->name);
}

static const struct command *const commands[] = {
	&pipeline_bottleneck_command, &pipeline_buffers_command,  &pipeline_cpus_command,
	&pipeline_detections_command, &pipeline_elements_command, &pipeline_explain_command,
	&pipeline_latency_command,    &pipeline_pads_command,	  &pipeline_plot_command,
	&pipeline_profile_command,    &pipeline_queues_command,	  &pipeline_records_command,
	&pipeline_threads_command,    &pipeline_export_command,	  &pipeline_graph_command,
	&pipeline_report_command,     &time_range_command,	  NULL,
};

const struct format gstreamer_format = {
	.name = "gstreamer",
	.summary = "a GStreamer trace or log",
	.sniff = sniff,
	.load = load,
	.destroy = destroy,
	.recording = recording,
	.many_a_run = true, /* one for each process */
	.summarise_parts = summarise_parts,
	.greet = pipeline_greet,
	.list_names = list_names,
	.commands = commands,
};
