#include "console/sched/format.h"

#include "console/sched/commands.h"
#include "formats/ftrace/read.h"
#include "measures/sched/summarise.h"

#include <inttypes.h>

static struct error *load(struct input *input, struct capture *capture)
{
	struct sched_trace *trace = NULL;
	TRY(sched_read(input, &trace));
	capture->data = trace;
	capture->complete = trace->complete;
	capture->extent = xasprintf("%" PRIu64 " events", trace->event_count);
	capture->times = (struct time_axis){ trace->first_ns, trace->last_ns, trace->monotonic };
	strlist_add_all(&capture->warnings, &trace->warnings);
	return NULL;
}

static void destroy(void *data)
{
	sched_trace_destroy(data);
}

static void list_names(const struct capture *capture, struct strlist *names)
{
	const struct sched_trace *trace = capture->data;
	for (size_t i = FIRST_THREAD; i < trace->task_count; i++) {
		if (trace->tasks[i].step_count)
			strlist_add(names, trace->tasks[i].name);
	}
}

static const struct command *const commands[] = {
	&sched_show_prof_command,   &sched_show_tasks_command,	 &sched_show_cpus_command,
	&sched_latency_command,	    &sched_blame_command,	 &sched_list_latency_command,
	&sched_task_states_command, &sched_show_gpu_command,	 &sched_explain_command,
	&sched_plot_command,	    &sched_plot_latency_command, &sched_report_command,
	&sched_export_command,	    &time_range_command,	 NULL,
};

const struct format sched_format = {
	.name = "sched",
	.summary = "a kernel trace",
	.sniff = sched_sniff,
	.summarise = sched_summarise,
	.load = load,
	.destroy = destroy,
	.greet = sched_greet,
	.list_names = list_names,
	.commands = commands,
};
