#include "formats/apitrace/commands/charts.h"

#include "formats/apitrace/commands/commands.h"
#include "stats/order.h"

/* Times that spread over more than this factor get a logarithmic axis. */
#define WIDE_SPREAD 8
#define BINS 48

/* Beside the two clocks, which stand for their sums. */
enum {
	FRAME_TIME = CLOCKS
};

struct error *query_sides(const struct query *query, struct sides *sides)
{
	TRY(query_views(query, sides->views, &sides->count));
	for (size_t i = 0; i < sides->count; i++)
		sides->frames[i] = frames_of(&sides->views[i]);
	return NULL;
}

void sides_deinit(struct sides *sides)
{
	for (size_t i = 0; i < sides->count; i++)
		frames_deinit(&sides->frames[i]);
}

static void add_frame_chart(const struct sides *sides, int measure, const char *title,
			    struct report *report)
{
	struct plot *plot = NULL;
	for (size_t side = 0; side < sides->count; side++) {
		const struct frames *frames = &sides->frames[side];
		struct plot_series *series = NULL;
		for (size_t i = 0; i < view_whole_frames(&sides->views[side]); i++) {
			const struct frame *frame = &frames->items[i];
			int64_t ns =
				measure == FRAME_TIME ? frame->time_ns : frame->sum_ns[measure];
			if (ns == UNMEASURED)
				continue;
			if (!plot)
				plot = report_plot(report, title,
						   (struct plot_axis){ "frame", UNIT_COUNT },
						   (struct plot_axis){ NULL, UNIT_NS, true });
			if (!series)
				series = plot_add_series(plot, sides->views[side].label, MARK_LINE,
							 side ? COLOR_RED : COLOR_BLUE);
			plot_add_point(series, (double)(frames->first + i), (double)ns);
		}
	}
}

void charts_add_frames(const struct sides *sides, struct report *report)
{
	add_frame_chart(sides, FRAME_TIME, "Frame time", report);
	add_frame_chart(sides, CPU, "CPU time in calls", report);
	add_frame_chart(sides, GPU, "GPU time in calls", report);
}

/* Sorts the frames' times into @times, and widens @bins to hold them. Returns their number. */
static size_t gather_times(const struct frames *frames, double *times, struct plot_bins *bins)
{
	AUTO_FREE int64_t *keys = xcalloc(frames->count + 1, sizeof(*keys));
	size_t count = 0;
	for (size_t i = 0; i < frames->count; i++) {
		if (frames->items[i].time_ns != UNMEASURED)
			keys[count++] = frames->items[i].time_ns;
	}
	if (!count)
		return 0;
	AUTO_FREE size_t *order = order_falling(keys, count);
	for (size_t i = 0; i < count; i++)
		times[i] = (double)keys[order[count - 1 - i]];
	bins->low = MIN(bins->low, times[0]);
	bins->high = MAX(bins->high, times[count - 1]);
	return count;
}

void charts_add_distribution(const struct sides *sides, struct report *report)
{
	AUTO_FREE double *all =
		xcalloc(sides->frames[0].count + sides->frames[1].count + 1, sizeof(*all));
	double *times[] = { all, all + sides->frames[0].count };
	size_t counts[2] = { 0 };
	struct plot_bins bins = { INFINITY, 0, BINS };
	for (size_t side = 0; side < ARRAY_SIZE(counts); side++)
		counts[side] = gather_times(&sides->frames[side], times[side], &bins);
	if (!counts[0] && !counts[1])
		return;

	struct plot_axis axis = { "frame time", UNIT_NS,
				  .logarithmic = bins.high > WIDE_SPREAD * bins.low };
	struct plot *histogram = report_plot(report, "Frames by their time", axis,
					     (struct plot_axis){ NULL, UNIT_COUNT });
	struct plot *cdf = report_plot(report, "Share of frames that take at most so long", axis,
				       (struct plot_axis){ NULL, UNIT_PERCENT });
	for (size_t side = 0; side < MIN(sides->count, ARRAY_SIZE(counts)); side++) {
		plot_add_histogram(histogram, sides->views[side].label, times[side], counts[side],
				   bins);
		plot_add_cdf(cdf, sides->views[side].label, times[side], counts[side]);
	}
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
