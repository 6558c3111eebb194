#include "console/gl/charts.h"

#include "console/gl/commands.h"

struct error *query_sides(const struct query *query, struct sides *sides)
{
	FOR_EACH_SIDE(side, query) {
		TRY(query_view(query, side, &sides->views[sides->count]));
		sides->frames[sides->count] = frames_of(&sides->views[sides->count]);
		sides->sides[sides->count++] = side;
	}
	return NULL;
}

void sides_deinit(struct sides *sides)
{
	for (size_t i = 0; i < sides->count; i++)
		frames_deinit(&sides->frames[i]);
}

void sides_add_samples(const struct sides *sides, int measure, struct sample_plot *plot)
{
	plot->by_frame = true;
	for (size_t side = 0; side < sides->count; side++) {
		const struct frames *frames = &sides->frames[side];
		struct samples *samples = sample_plot_series(plot, sides->sides[side],
							     sides->views[side].label, NULL);
		for (size_t i = 0; i < view_whole_frames(&sides->views[side]); i++) {
			const struct frame *frame = &frames->items[i];
			int64_t ns =
				measure == FRAME_TIME ? frame->time_ns : frame->sum_ns[measure];
			if (ns != UNMEASURED)
				samples_add(samples, (int64_t)(frames->first + i), ns);
		}
	}
}

/* Frames follow one another, so a page joins them with a line. */
static void add_frame_chart(const struct sides *sides, int measure, const char *what,
			    struct report *report)
{
	SAMPLE_PLOT(samples, what);
	sides_add_samples(sides, measure, &samples);
	struct plot *plot = sample_plot_add(&samples, PLOT_TIME, report);
	if (!plot)
		return;
	plot->y = (struct plot_axis){ "", UNIT_NS, true };
	for (size_t i = 0; i < plot->series_count; i++)
		plot->series[i]->mark = MARK_LINE;
}

void charts_add_frames(const struct sides *sides, struct report *report)
{
	add_frame_chart(sides, FRAME_TIME, "Frame time", report);
	add_frame_chart(sides, CPU, "CPU time in calls", report);
	add_frame_chart(sides, GPU, "GPU time in calls", report);
}

void charts_add_distribution(const struct sides *sides, struct report *report)
{
	SAMPLE_PLOT(samples, "frame time");
	sides_add_samples(sides, FRAME_TIME, &samples);
	sample_plot_add(&samples, PLOT_HISTOGRAM, report);
	sample_plot_add(&samples, PLOT_CDF, report);
}

void charts_add_runs(const struct sides *sides, struct report *report)
{
	struct plot *plot = report_plot(report, "Every run",
					(struct plot_axis){ "frames a second", UNIT_NUMBER, true },
					(struct plot_axis){ 0 });
	for (size_t side = 0; side < sides->count; side++) {
		const struct apitrace_facts *facts = &sides->views[side].profile->facts;
		struct plot_series *series = plot_add_series(plot, NULL, MARK_DOT, COLOR_AUTO);
		double row = plot_category(plot, sides->views[side].label);
		for (size_t i = 0; i < facts->rendered_count; i++)
			plot_add_point(series, facts->rendered[i].fps, row);
	}
}
