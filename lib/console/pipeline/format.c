#include "console/pipeline/format.h"

#include "console/pipeline/commands.h"
#include "formats/gst_log/lines.h"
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
	return plugin_sniff(head, length) ? tracer_run_of(input_name(input)) : NULL;
}

static struct error *read_pipeline(struct input *input, const struct strlist *more_files,
				   struct strlist *warnings, struct pipeline **out)
{
	size_t length;
	const char *head = input_head(input, &length);
	TRY(plugin_sniff(head, length) ? pipeline_read_plugin(input, more_files, out)
	    : dot_sniff(head, length)  ? pipeline_read_dot(input, out)
				       : pipeline_read_log(input, out));
	for (size_t i = 0; i < (*out)->warnings.count; i++)
		strlist_addf(warnings, "%s: %s", input_name(input), (*out)->warnings.items[i]);
	return NULL;
}

/* Reads the process that wrote @input, and takes its rotated files out of the @rest of its run. */
static struct error *read_process(struct input *input, struct strlist *rest,
				  struct strlist *warnings, struct pipeline **out)
{
	AUTO_FREE char *own = rest->count ? rotated_set_of(input_name(input)) : NULL;
	STRLIST(more_files);
	STRLIST(all);
	all = *rest;
	*rest = (struct strlist){ 0 };
	for (size_t i = 0; i < all.count; i++) {
		AUTO_FREE char *set = rotated_set_of(all.items[i]);
		strlist_add(own && set && !strcmp(own, set) ? &more_files : rest, all.items[i]);
	}
	return read_pipeline(input, &more_files, warnings, out);
}

static struct error *read_next_process(struct strlist *rest, struct strlist *warnings,
				       struct pipeline **out)
{
	AUTO_FREE char *path = rest->items[0];
	memmove(rest->items, rest->items + 1, rest->count-- * sizeof(*rest->items));
	AUTO(input) *input = NULL;
	TRY(input_open(path, &input));
	return read_process(input, rest, warnings, out);
}

/* The commands look at one process: the first that has elements. */
static struct error *load(struct input *input, struct capture *capture)
{
	STRLIST(rest);
	strlist_add_all(&rest, &capture->more_files);
	struct pipeline *pipeline;
	TRY(read_process(input, &rest, &capture->warnings, &pipeline));
	while (!pipeline->element_count && rest.count) {
		pipeline_destroy(pipeline);
		TRY(read_next_process(&rest, &capture->warnings, &pipeline));
	}
	AUTO_FREE char *others = strlist_join(&rest, ", ");
	if (rest.count)
		strlist_addf(&capture->warnings,
			     "%s: the other processes of its run are left out; open each by name: "
			     "%.300s",
			     input_name(input), others);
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

/* Of all processes of a run. */
struct run_figures {
	double buffers_per_s;
	struct longest_latency latency;
	int64_t wall_ns, cpu_ns, lost, damaged_lines;
};

static void add_metrics(const struct run_figures *figures, struct run_summary *run)
{
	if (!isnan(figures->buffers_per_s))
		run_summary_add_metric(run, (struct metric){ "buffers_per_s", "buffers/s", true,
							     figures->buffers_per_s,
							     .outranks_elapsed = true });
	add_time(run, "latency_p50_ns", figures->latency.p50_ns);
	add_time(run, "latency_p99_ns", figures->latency.p99_ns);
	add_time(run, "element_total_ns", figures->wall_ns);
	add_time(run, "cpu_total_ns", figures->cpu_ns);
	run_summary_add_loss(run, (struct loss){ "lost_records", figures->lost, true });
	run_summary_add_loss(run, (struct loss){ "skipped_lines", figures->damaged_lines });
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

static void add_process(const struct pipeline *pipeline, const char *label,
			struct run_figures *figures, struct run_summary *run)
{
	struct pipeline_view view = pipeline_view_of_all(pipeline, label);
	LOADS(loads, &view);
	const char *sink;
	figures->buffers_per_s = fmin(figures->buffers_per_s, slowest_output(&view, &loads, &sink));
	struct longest_latency latency = longest_latency(&view);
	figures->latency.p50_ns = MAX(figures->latency.p50_ns, latency.p50_ns);
	figures->latency.p99_ns = MAX(figures->latency.p99_ns, latency.p99_ns);
	figures->wall_ns = add_measured(figures->wall_ns, loads.wall_ns);
	figures->cpu_ns = add_measured(figures->cpu_ns, loads.cpu_ns);
	figures->lost = sum_add(figures->lost, pipeline->lost);
	figures->damaged_lines += pipeline->damaged_lines;
	run->complete &= pipeline->complete;
	for (int cpu = 0; cpu < 2; cpu++)
		add_breakdown(run, loads_breakdown(&loads, cpu));
}

/* Rates need the links, which are known only at the end, so this keeps the series until then. */
static struct error *summarise_files(struct input *input, const struct strlist *more_files,
				     struct summary *summary)
{
	STRLIST(rest);
	strlist_add_all(&rest, more_files);
	struct run_figures figures = { NAN, { NOT_SET, NOT_SET }, NOT_SET, NOT_SET };
	struct run_summary *run = summary_add_run(summary);
	run->complete = true;
	for (bool first = true; first || rest.count; first = false) {
		AUTO(pipeline) *pipeline = NULL;
		TRY(first ? read_process(input, &rest, &summary->warnings, &pipeline)
			  : read_next_process(&rest, &summary->warnings, &pipeline));
		add_process(pipeline, input_name(input), &figures, run);
	}
	add_metrics(&figures, run);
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
	.summarise_files = summarise_files,
	.greet = pipeline_greet,
	.list_names = list_names,
	.commands = commands,
};
