#include "console/part.h"

static void add_points_table(const struct plot *plot, enum sample_view view, bool by_frame,
			     struct report *report)
{
	const char *const keys[][2] = {
		[PLOT_TIME] = { by_frame ? "frame" : "start_ns", "duration_ns" },
		[PLOT_CDF] = { "duration_ns", "under_pct" },
		[PLOT_HISTOGRAM] = { "duration_ns", "count" },
	};
	const struct table_column columns[] = {
		{ "label" }, { keys[view][0] }, { keys[view][1] }, { 0 }
	};
	struct table *table =
		report_table(report, &(struct table_schema){ "points", columns, FOR_PROGRAMS });
	for (size_t s = 0; s < plot->series_count; s++) {
		const struct plot_series *series = plot->series[s];
		/* A CDF's first point is only the foot of its first step. */
		for (size_t i = view == PLOT_CDF; i < series->count; i++) {
			struct plot_point point = series->points[i];
			TABLE_ADD(table, cell_text(series->name), cell_int(llround(point.x)),
				  view == PLOT_CDF ? cell_real(point.y)
						   : cell_int(llround(point.y)));
		}
	}
}

struct error *plot_run(const struct query *query, const char *fallback, struct report *report)
{
	SAMPLE_PLOT(samples, NULL);
	samples.threshold_ns = query->views.threshold_ns;
	samples.view = query_integer(query, &option_plot_kind, PLOT_TIME);
	samples.report = report;
	TRY(part_consoles[query_first_view(query)->kind]->to[PLOT]->series(query, &samples));
	const struct plot *plot =
		samples.drawn ? samples.drawn : sample_plot_add(&samples, samples.view, report);
	if (!plot)
		return error_new("%s %s no %s to plot; %s", text_or(samples.subject, "there"),
				 *samples.subject ? "has" : "is", samples.what, samples.advice);
	add_points_table(plot, samples.view, samples.by_frame, report);
	return query_save_plot(query, plot, fallback, report);
}

static struct error *run(const struct query *query, struct report *report)
{
	return plot_run(query, NULL, report);
}

const struct command plot_command = {
	.name = "plot",
	.summary = "plot durations: over time, as a CDF or as a histogram",
	.help = "Draws in the terminal, and with out also as a picture.",
	.options = OPTIONS(&option_plot_kind, &option_threshold, &option_picture),
	.common = PLOT,
	.run = run,
	.question = ASKS_PLOT,
};
