#include "formats/sched/commands/commands.h"

#include "formats/destination.h"
#include "stats/order.h"

#include <ctype.h>

#define DEFAULT_PICTURE "analyzer_latency.png"
/* Samples that spread over more than this factor get a logarithmic axis. */
#define WIDE_SPREAD 8
#define BINS 48
#define BAND_SLOTS 400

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

static const struct plot_axis time_axis = { "time", UNIT_NS };

static enum plot_color view_color(const struct trace_view *view)
{
	return view->side ? COLOR_RED : COLOR_BLUE;
}

static char *make_title(const struct trace_views *views, const char *what, const char *how)
{
	const struct sched_task *task = views->items->task;
	bool alike = !strcmp(task->name, views->items[views->count - 1].task->name);
	return xasprintf("%c%s of %s%s", toupper(*what), what + 1,
			 views->count == 1 ? task_title(task).text
			 : alike	   ? task->name
					   : "two threads",
			 how);
}

static void add_threshold(const struct trace_views *views, struct plot *plot, bool vertical)
{
	AUTO_FREE char *label = xasprintf("threshold %s", TIME_TEXT(views->threshold_ns));
	if (views->threshold_ns != NO_THRESHOLD)
		plot_add_rule(plot,
			      (struct plot_rule){ label, vertical, (double)views->threshold_ns });
}

/* Each view's samples of one metric, in the order of time. */
struct gathered {
	struct durations starts[2], values[2];
	struct plot_bins bins;
};

static void gathered_deinit(struct gathered *gathered)
{
	for (size_t i = 0; i < 2; i++) {
		free(gathered->starts[i].ns);
		free(gathered->values[i].ns);
	}
}

static struct gathered gather(const struct trace_views *views, enum sched_metric metric)
{
	struct gathered gathered = { .bins = { INFINITY, 0, BINS } };
	for (size_t i = 0; i < views->count; i++) {
		const struct trace_view *view = &views->items[i];
		struct sample_walk walk = sample_walk(view->task, view->window);
		for (struct sched_sample sample; sample_walk_next(&walk, &sample);) {
			if (sample.metric != metric)
				continue;
			durations_add(&gathered.starts[i],
				      sample.first->start_ns - view->window.origin_ns);
			durations_add(&gathered.values[i], sample.ns);
			gathered.bins.low = MIN(gathered.bins.low, (double)sample.ns);
			gathered.bins.high = MAX(gathered.bins.high, (double)sample.ns);
		}
	}
	return gathered;
}

/* A logarithmic axis could show no sample or threshold of 0. */
static struct plot_axis value_axis(const struct trace_views *views, struct plot_bins bins,
				   enum sched_metric metric)
{
	double high = MAX(bins.high, (double)views->threshold_ns);
	return (struct plot_axis){ sched_metric_titles[metric], UNIT_NS,
				   .logarithmic = bins.low > 0 && views->threshold_ns &&
						  high > WIDE_SPREAD * bins.low };
}

static struct plot *add_over_time(const struct trace_views *views, const struct gathered *gathered,
				  enum sched_metric metric, struct report *report)
{
	struct plot_axis axis = value_axis(views, gathered->bins, metric);
	axis.from_zero = !axis.logarithmic;
	AUTO_FREE char *title = make_title(views, sched_metric_titles[metric], "");
	struct plot *plot = report_plot(report, title, time_axis, axis);
	for (size_t side = 0; side < views->count; side++) {
		const struct trace_view *view = &views->items[side];
		struct plot_series *series = plot_add_series(
			plot, view->label, view->side ? MARK_CROSS : MARK_PLUS, view_color(view));
		for (size_t i = 0; i < gathered->values[side].count; i++)
			plot_add_point(series, (double)gathered->starts[side].ns[i],
				       (double)gathered->values[side].ns[i]);
	}
	add_threshold(views, plot, false);
	return plot;
}

static struct plot *add_distribution(const struct trace_views *views,
				     const struct gathered *gathered, enum sched_metric metric,
				     bool cumulative, struct report *report)
{
	AUTO_FREE char *title = make_title(views, sched_metric_titles[metric],
					   cumulative ? ": share at or under" : ": histogram");
	struct plot *plot =
		report_plot(report, title, value_axis(views, gathered->bins, metric),
			    (struct plot_axis){ NULL, cumulative ? UNIT_PERCENT : UNIT_COUNT });
	for (size_t side = 0; side < views->count; side++) {
		size_t count = gathered->values[side].count;
		AUTO_FREE size_t *order = order_falling(gathered->values[side].ns, count);
		AUTO_FREE double *values = xcalloc(count + 1, sizeof(*values));
		for (size_t i = 0; i < count; i++)
			values[i] = (double)gathered->values[side].ns[order[count - 1 - i]];
		const char *label = views->items[side].label;
		if (cumulative)
			plot_add_cdf(plot, label, values, count);
		else
			plot_add_histogram(plot, label, values, count, gathered->bins);
		plot->series[side]->color = view_color(&views->items[side]);
	}
	add_threshold(views, plot, true);
	return plot;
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

static struct plot *add_bands(const struct trace_views *views, struct report *report)
{
	static const enum plot_color colors[2][2] = { { COLOR_BLUE, COLOR_TEAL },
						      { COLOR_RED, COLOR_AMBER } };
	struct plot *plot = NULL;
	AUTO_FREE char *title = make_title(views, "waits", " for a CPU");
	FOR_EACH_VIEW(view, views) {
		struct window window = view->window;
		double slot_ns = (double)MAX(window.last_ns - window.first_ns, 1) / BAND_SLOTS;
		int64_t longest_ns[2][BAND_SLOTS + 1] = { 0 };
		if (!find_bands(view, slot_ns, longest_ns))
			continue;
		if (!plot)
			plot = report_plot(
				report, title, time_axis,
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
		add_threshold(views, plot, false);
	return plot;
}

struct plot *sched_plot_add(const struct trace_views *views, enum sched_plot kind,
			    enum sched_metric metric, struct report *report)
{
	if (kind == PLOT_BANDS)
		return add_bands(views, report);
	CLEANUP(gathered_deinit) struct gathered gathered = gather(views, metric);
	if (!gathered.values[0].count && !gathered.values[1].count)
		return NULL;
	return kind == PLOT_TIME
		       ? add_over_time(views, &gathered, metric, report)
		       : add_distribution(views, &gathered, metric, kind == PLOT_CDF, report);
}

static void add_points(const struct plot *plot, enum sched_plot kind, struct report *report)
{
	static const char *const keys[][2] = {
		[PLOT_TIME] = { "start_ns", "duration_ns" },
		[PLOT_CDF] = { "duration_ns", "under_pct" },
		[PLOT_HISTOGRAM] = { "duration_ns", "count" },
		[PLOT_BANDS] = { "start_ns", "duration_ns" },
	};
	const struct table_column columns[] = {
		{ "label" }, { keys[kind][0] }, { keys[kind][1] }, { 0 }
	};
	struct table *table =
		report_table(report, &(struct table_schema){ "points", columns, FOR_PROGRAMS });
	for (size_t s = 0; s < plot->series_count; s++) {
		const struct plot_series *series = plot->series[s];
		/* A CDF's first point is only the foot of its first step. */
		for (size_t i = kind == PLOT_CDF; i < series->count; i++) {
			struct plot_point point = series->points[i];
			TABLE_ADD(table, cell_text(series->name), cell_int(llround(point.x)),
				  kind == PLOT_CDF ? cell_real(point.y)
						   : cell_int(llround(point.y)));
		}
	}
}

static struct error *run(const struct query *query, struct report *report)
{
	struct trace_views views;
	TRY(trace_views_of_task(query, &views));
	enum sched_plot kind = query_integer(query, &option_kind, PLOT_TIME);
	enum sched_metric metric = query_integer(query, &option_metric, METRIC_WAKEUP);
	const struct plot *plot = sched_plot_add(&views, kind, metric, report);
	if (!plot)
		return error_new("%s has no %s to plot%s", task_title(views.items->task).text,
				 kind == PLOT_BANDS ? "wait" : sched_metric_titles[metric],
				 views.items->trace->has_wakeups
					 ? ""
					 : "; the trace has no sched_wakeup events");
	add_points(plot, kind, report);
	return query_save_plot(query, plot, DEFAULT_PICTURE, report);
}

const struct command sched_plot_command = {
	.name = "plot-latency",
	.summary = "plot a thread's samples: over time, as a CDF or histogram, or as bands",
	.help = "Bands show when the thread waited, after a wakeup or a preemption; each is as\n"
		"wide and as high as its wait was long, and at least 1/400 of the range wide.\n"
		"Draws in the terminal, and writes ./" DEFAULT_PICTURE " unless out names\n"
		"another file. At the prompt, the picture also opens in a viewer.",
	.options = OPTIONS(&sched_option_task, &option_kind, &option_metric,
			   &sched_option_threshold, &option_picture, &option_p1, &option_p2),
	.captures = 1,
	.run = run,
};
