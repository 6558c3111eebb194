
#include "console/frames/commands.h"

/* Beside the two clocks, which stand for their sums. */
enum {
	FRAME_TIME = CLOCKS
};

static const char *const titles[] = { "CPU time in calls", "GPU time in calls", "frame time" };

struct sides sides_of(const struct query *query)
{
	struct sides sides = { query->views.items, .count = query->views.count };
	for (size_t i = 0; i < query->views.count; i++)
		sides.frames[i] = frames_of(&query->views.items[i]);
	return sides;
}

void sides_deinit(struct sides *sides)
{
	for (size_t i = 0; i < sides->count; i++)
		frames_deinit(&sides->frames[i]);
}

/* One sample for each whole frame in which @measure was measured. */
static void add_samples(const struct sides *sides, int measure, struct sample_plot *plot)
{
	plot->by_frame = true;
	for (size_t side = 0; side < sides->count; side++) {
		const struct frames *frames = &sides->frames[side];
		struct samples *samples = sample_plot_series(plot, sides->views[side].side,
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
static void add_frame_chart(const struct sides *sides, int measure, struct report *report)
{
	SAMPLE_PLOT(samples, titles[measure]);
	add_samples(sides, measure, &samples);
	struct plot *plot = sample_plot_add(&samples, PLOT_TIME, report);
	if (!plot)
		return;
	plot->y = (struct plot_axis){ "", UNIT_NS, true };
	for (size_t i = 0; i < plot->series_count; i++)
		plot->series[i]->mark = MARK_LINE;
}

static const struct command_option option_metric = {
	.name = "metric",
	.type = OPTION_CHOICE,
	.help = "summed call time on a clock, or frame time (the default)",
	.choices = CHOICES("cpu", "gpu", "frame"),
};

static struct error *add_series(const struct query *query, struct sample_plot *plot)
{
	SIDES(sides, query);
	int measure = (int)query_integer(query, &option_metric, FRAME_TIME);
	plot->what = titles[measure];
	plot->advice = !sides.views->profile ? "the log does not give it"
		       : measure == GPU	     ? "replay with --pgpu"
					     : "replay with --pcpu";
	add_samples(&sides, measure, plot);
	return NULL;
}

const struct contribution frames_plot = {
	.series = add_series,
	.options = OPTIONS(&option_metric, &option_implausible),
	.help = "A mark for each frame, in their order.",
	.shows = has_frames,
};

static struct error *add_sections(const struct query *query, struct page *page)
{
	SIDES(sides, query);
	AUTO(report) *stats = report_create();
	frame_stats_add(&sides, HITCH_FACTOR, query_integer(query, &option_limit, PAGE_ROWS),
			stats);
	report_take(page->lead, stats, ITEM_BIT(ITEM_FINDING));
	struct table *table = report_shown_table(stats, "frame_stats");
	if (table && sides.count == 1) {
		table->schema.layout = LAYOUT_RECORD;
		table->columns[0].audience = FOR_PROGRAMS;
	}
	report_take_table(page->lead, stats, table);

	AUTO(report) *section = report_create();
	add_frame_chart(&sides, FRAME_TIME, section);
	add_frame_chart(&sides, CPU, section);
	add_frame_chart(&sides, GPU, section);
	report_take(section, stats, ITEM_BIT(ITEM_NOTE));
	page_add_section(page, "Frame times", section);

	SAMPLE_PLOT(samples, titles[FRAME_TIME]);
	add_samples(&sides, FRAME_TIME, &samples);
	sample_plot_add(&samples, PLOT_HISTOGRAM, section);
	sample_plot_add(&samples, PLOT_CDF, section);
	page_add_section(page, "Distribution", section);
	if (report_shown_table(stats, "hitches"))
		page_add_section(page, "Hitches", stats);
	return NULL;
}

const struct contribution frames_page = {
	.sections = add_sections,
	.options = OPTIONS(&option_limit),
	.help = "Frame times, their distribution, and the n worst hitches.",
};
