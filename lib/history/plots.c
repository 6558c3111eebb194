/* A chart for each trend: a dot for each build, its levels, and a rule at each step. */
#include "history/trends.h"

#define MAX_PLOTS 200

static double place_of(const struct trend *trend, size_t value)
{
	return (double)trend->valued[value]->build + 1;
}

static void add_levels(const struct trend *trend, struct plot *plot)
{
	struct plot_series *levels = plot_add_series(plot, "level", MARK_LINE, COLOR_GREY);
	plot_add_point(levels, place_of(trend, 0), trend->steps->before);
	double last = 0;
	for (const struct trend_step *step = trend->steps; step < trend->steps + trend->step_count;
	     step++) {
		const struct level_change *level = &step->level;
		double from = place_of(trend, (level->is_slide ? level->earliest : level->at) - 1);
		double to = fmax(place_of(trend, level->at), last);
		plot_add_point(levels, fmax(from, last), step->before);
		plot_add_point(levels, to, step->after);
		last = to;
		AUTO_FREE char *label =
			xasprintf("%s%s", level->is_slide ? "slide of " : "",
				  change_text(log_to_pct(level->size.estimate)).text);
		plot_add_rule(plot, (struct plot_rule){ label, true, to });
	}
	plot_add_point(levels, place_of(trend, trend->value_count - 1),
		       trend->steps[trend->step_count - 1].after);
}

static void add_plot(const struct history *history, const struct trend *trend,
		     struct report *report)
{
	AUTO_FREE char *measure = xasprintf("%s; %s is better", trend->metric_label,
					    trend->metric.higher_is_better ? "more" : "less");
	struct plot *plot =
		report_plot(report, trend->name, (struct plot_axis){ "build", UNIT_COUNT },
			    (struct plot_axis){ measure, metric_unit(&trend->metric) });
	for (size_t i = 0; i < history->build_count; i++)
		plot_name_x(plot, history->builds[i].label);
	struct plot_series *whole = plot_add_series(plot, "median", MARK_DOT, COLOR_BLUE);
	struct plot_series *partial = NULL;
	for (size_t i = 0; i < trend->point_count; i++) {
		const struct trend_point *point = trend->points[i];
		if (point->lack && point->runs && !partial)
			partial = plot_add_series(plot, "runs missing", MARK_CROSS, COLOR_AMBER);
		if (point->runs)
			plot_add_point(point->lack ? partial : whole, (double)point->build + 1,
				       point->metric.value);
	}
	if (trend->step_count)
		add_levels(trend, plot);
}

void history_add_plots(const struct history *history, struct report *report)
{
	size_t count = 0;
	for (int with_steps = 1; with_steps >= 0; with_steps--) {
		size_t first = count;
		FOR_EACH_TREND(trend, history)
		{
			if (!trend->value_count || (trend->step_count > 0) != with_steps ||
			    count++ >= MAX_PLOTS)
				continue;
			if (count == first + 1)
				report_heading(report, with_steps ? "Trends that changed"
								  : "Trends without a step");
			add_plot(history, trend, report);
		}
	}
	if (count > MAX_PLOTS)
		report_note(report, "%zu more trends are not plotted.", count - MAX_PLOTS);
}
