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

static struct task_title subject_of(const struct views *views)
{
	const struct sched_task *task = views->items->task;
	struct task_title title = task_title(task);
	bool alike = !strcmp(task->name, views->items[views->count - 1].task->name);
	if (views->count > 1)
		snprintf(title.text, sizeof(title.text), "%s", alike ? task->name : "two threads");
	return title;
}

static void gather(const struct views *views, enum sched_metric metric, struct sample_plot *plot)
{
	plot->what = sched_metric_titles[metric];
	snprintf(plot->subject, sizeof(plot->subject), "%s", subject_of(views).text);
	plot->threshold_ns = views->threshold_ns;
	FOR_EACH_VIEW(view, views) {
		struct samples *samples = sample_plot_series(plot, view->side, view->label, NULL);
		struct sample_walk walk = sample_walk(view->task, view->window);
		for (struct sched_sample sample; sample_walk_next(&walk, &sample);) {
			if (sample.metric == metric)
				samples_add(samples,
					    sample.first->start_ns - view->window.origin_ns,
					    sample.ns);
		}
	}
}

struct plot *sched_plot_add(const struct views *views, enum sample_view kind,
			    enum sched_metric metric, struct report *report)
{
	SAMPLE_PLOT(plot, NULL);
	gather(views, metric, &plot);
	return sample_plot_add(&plot, kind, report);
}

/* For each slot of the window, the longest wait that touches it. Returns whether there is any. */
static bool find_bands(const struct view *view, double slot_ns,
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

struct plot *sched_bands_add(const struct views *views, struct report *report)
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
	if (!plot)
		return NULL;
	plot_add_threshold(plot, views->threshold_ns, false);
	report_note(report,
		    "Time is cut into %d slots, each as high as the longest wait that touches "
		    "it. For narrower ones, set a range.",
		    BAND_SLOTS);
	return plot;
}

static struct error *add_series(const struct query *query, struct sample_plot *plot)
{
	struct views views;
	TRY(query_task_views(query, &views));
	plot->advice = views.items->sched->has_wakeups
			       ? "latency counts the samples of each metric"
			       : "the trace has no sched_wakeup events, so try metric=preemption";
	int64_t kind = query_integer(query, &option_kind, PLOT_TIME);
	if (kind == PLOT_BANDS) {
		plot->what = "wait";
		snprintf(plot->subject, sizeof(plot->subject), "%s", subject_of(&views).text);
		plot->drawn = sched_bands_add(&views, plot->report);
	} else {
		plot->view = kind;
		gather(&views, query_integer(query, &option_metric, METRIC_WAKEUP), plot);
	}
	return NULL;
}

const struct contribution sched_plot = {
	.series = add_series,
	.options = OPTIONS(&sched_option_task, &option_kind, &option_metric),
	.help = "Bands show when the thread waited, after a wakeup or a preemption; each is as\n"
		"wide and as high as its wait was long, and at least 1/400 of the range wide.",
	.shows = has_switches,
};

static struct error *run_with_picture(const struct query *query, struct report *report)
{
	return plot_run(query, DEFAULT_PICTURE, report);
}

const struct command sched_plot_latency_command = {
	.name = "plot-latency",
	.summary = "plot a thread's samples, and write a picture",
	.help = "The same as plot, but it writes ./" DEFAULT_PICTURE " unless out names\n"
		"another file.",
	.options = OPTIONS(&sched_option_task, &option_kind, &option_metric, &option_threshold,
			   &option_picture),
	.needs = PART_BIT(PART_SCHED),
	.run = run_with_picture,
	.question = ASKS_PLOT,
	.check = check_switches,
};
