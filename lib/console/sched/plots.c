#include "console/sched/commands.h"

#define DEFAULT_PICTURE "analyzer_latency.png"
#define BAND_SLOTS 400
#define PLOT_BANDS SAMPLE_VIEWS

static const struct command_option option_kind = {
	.name = "kind",
	.type = OPTION_CHOICE,
	.help = "the kind of plot (default: time)",
	.choices = CHOICES("time", "cdf", "histogram", "bands"),
};
static const struct command_option option_metric = {
	.name = "metric",
	.type = OPTION_CHOICE,
	.help = "what to plot (default: wakeup)",
	.choices = sched_metric_keys,
};

static struct task_title subject_of(const struct trace_views *views)
{
	const struct sched_task *task = views->items->task;
	struct task_title title = task_title(task);
	bool alike = !strcmp(task->name, views->items[views->count - 1].task->name);
	if (views->count > 1)
		snprintf(title.text, sizeof(title.text), "%s", alike ? task->name : "two threads");
	return title;
}

struct plot *sched_plot_add(const struct trace_views *views, enum sample_view kind,
			    enum sched_metric metric, struct report *report)
{
	struct task_title subject = subject_of(views);
	SAMPLE_PLOT(plot, sched_metric_titles[metric]);
	plot.subject = subject.text;
	plot.threshold_ns = views->threshold_ns;
	FOR_EACH_VIEW(view, views) {
		struct samples *samples = sample_plot_series(&plot, view->side, view->label, NULL);
		struct sample_walk walk = sample_walk(view->task, view->window);
		for (struct sched_sample sample; sample_walk_next(&walk, &sample);) {
			if (sample.metric == metric)
				samples_add(samples,
					    sample.first->start_ns - view->window.origin_ns,
					    sample.ns);
		}
	}
	return sample_plot_add(&plot, kind, report);
}

/* For each slot of the window, the longest wait that touches it. Returns whether there is any. */
static bool find_bands(const struct trace_view *view, double slot_ns,
		       int64_t longest_ns[2][BAND_SLOTS + 1])
{
	bool found = false;
	struct sample_walk walk = sample_walk(view->task, view->window);
	for (struct sched_sample wait; sample_walk_next(&walk, &wait);) {
		if (wait.metric > METRIC_PREEMPTION)
			continue;
		found = true;
		double start_ns = (double)(wait.first->start_ns - view->window.first_ns);
		size_t last = (size_t)fmin((start_ns + (double)wait.ns) / slot_ns, BAND_SLOTS - 1);
		for (size_t slot = MIN((size_t)(start_ns / slot_ns), last); slot <= last; slot++)
			longest_ns[wait.metric][slot] = MAX(longest_ns[wait.metric][slot], wait.ns);
	}
	return found;
}

struct plot *sched_bands_add(const struct trace_views *views, struct report *report)
{
	static const enum plot_color colors[2][2] = { { COLOR_BLUE, COLOR_TEAL },
						      { COLOR_RED, COLOR_AMBER } };
	struct plot *plot = NULL;
	AUTO_FREE char *title = xasprintf("Waits of %s for a CPU", subject_of(views).text);
	FOR_EACH_VIEW(view, views) {
		struct window window = view->window;
		double slot_ns = (double)MAX(window.last_ns - window.first_ns, 1) / BAND_SLOTS;
		int64_t longest_ns[2][BAND_SLOTS + 1] = { 0 };
		if (!find_bands(view, slot_ns, longest_ns))
			continue;
		if (!plot)
			plot = report_plot(
				report, title, (struct plot_axis){ "time", UNIT_NS },
				(struct plot_axis){ "length of the wait", UNIT_NS, true });
		for (size_t metric = 0; metric < 2; metric++) {
			AUTO_FREE char *name =
				xasprintf("%s%s%s", views->count > 1 ? view->label : "",
					  views->count > 1 ? ": " : "", sched_metric_keys[metric]);
			struct plot_series *series = plot_add_series(
				plot, name, MARK_HISTOGRAM,
				views->count > 1 ? colors[view->side][metric] : colors[!metric][0]);
			const int64_t *heights = longest_ns[metric];
			for (size_t slot = 0; slot <= BAND_SLOTS; slot++) {
				if (!slot || slot == BAND_SLOTS ||
				    heights[slot] != heights[slot - 1])
					plot_add_point(
						series,
						(double)(window.first_ns - window.origin_ns) +
							slot_ns * (double)slot,
						(double)heights[slot]);
			}
		}
	}
	if (plot)
		plot_add_threshold(plot, views->threshold_ns, false);
	return plot;
}

static struct error *draw(const struct query *query, const char *picture, struct report *report)
{
	struct trace_views views;
	TRY(trace_views_of_task(query, &views));
	int64_t kind = query_integer(query, &option_kind, PLOT_TIME);
	enum sched_metric metric = query_integer(query, &option_metric, METRIC_WAKEUP);
	bool bands = kind == PLOT_BANDS;
	const struct plot *plot = bands ? sched_bands_add(&views, report)
					: sched_plot_add(&views, kind, metric, report);
	if (!plot)
		return error_new(
			"%s has no %s to plot; %s", task_title(views.items->task).text,
			bands ? "wait" : sched_metric_titles[metric],
			views.items->trace->has_wakeups
				? "latency counts the samples of each metric"
				: "the trace has no sched_wakeup events, so try metric=preemption");
	plot_add_points_table(plot, bands ? PLOT_TIME : kind, false, report);
	return query_save_plot(query, plot, picture, report);
}

static struct error *run(const struct query *query, struct report *report)
{
	return draw(query, NULL, report);
}

static struct error *run_with_picture(const struct query *query, struct report *report)
{
	return draw(query, DEFAULT_PICTURE, report);
}

static const struct command_option *const options[] = {
	&sched_option_task, &option_kind, &option_metric, PLOT_OPTIONS, NULL,
};

const struct command sched_plot_command = {
	.name = "plot",
	.summary = "plot a thread's samples: over time, as a CDF, histogram or bands",
	.help = PLOT_HELP
	"\n"
	"Bands show when the thread waited, after a wakeup or a preemption; each is as\n"
	"wide and as high as its wait was long, and at least 1/400 of the range wide.",
	.options = options,
	.captures = 1,
	.run = run,
	.question = ASKS_PLOT,
	.applies = has_switches,
};

const struct command sched_plot_latency_command = {
	.name = "plot-latency",
	.summary = "plot a thread's samples, and write a picture",
	.help = "The same as plot, but it writes ./" DEFAULT_PICTURE " unless out names\n"
		"another file.",
	.options = options,
	.captures = 1,
	.run = run_with_picture,
	.question = ASKS_PLOT,
	.applies = has_switches,
};
