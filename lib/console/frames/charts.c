
#include "console/frames/commands.h"

#include "base/parallel.h"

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

/* What a page shows of frames, the slowest to make first. */
enum page_piece {
	PIECE_STATS,
	PIECE_CDF,
	PIECE_HISTOGRAM,
	PIECE_CHARTS, /* one for each measure */
	PIECES = PIECE_CHARTS + ARRAY_SIZE(titles)
};

struct pieces {
	const struct sides *sides;
	int64_t hitch_limit;
	struct report *reports[PIECES];
};

static void pieces_deinit(struct pieces *pieces)
{
	for (size_t i = 0; i < PIECES; i++)
		report_destroy(pieces->reports[i]);
}

static void make_piece(void *context, size_t piece)
{
	struct pieces *pieces = context;
	struct report *report = pieces->reports[piece] = report_create();
	if (piece == PIECE_STATS) {
		frame_stats_add(pieces->sides, HITCH_FACTOR, pieces->hitch_limit, report);
	} else if (piece >= PIECE_CHARTS) {
		add_frame_chart(pieces->sides, (int)(piece - PIECE_CHARTS), report);
	} else {
		SAMPLE_PLOT(samples, titles[FRAME_TIME]);
		add_samples(pieces->sides, FRAME_TIME, &samples);
		sample_plot_add(&samples, piece == PIECE_CDF ? PLOT_CDF : PLOT_HISTOGRAM, report);
	}
}

static struct error *add_sections(const struct query *query, struct page *page)
{
	SIDES(sides, query);
	CLEANUP(pieces_deinit)
	struct pieces pieces = { &sides, query_integer(query, &option_limit, PAGE_ROWS) };
	parallel_for(PIECES, make_piece, &pieces);
	struct report *stats = pieces.reports[PIECE_STATS];
	report_take(page->lead, stats, ITEM_BIT(ITEM_FINDING));
	struct table *table = report_shown_table(stats, "frame_stats");
	if (table && sides.count == 1) {
		table->schema.layout = LAYOUT_RECORD;
		table->columns[0].audience = FOR_PROGRAMS;
	}
	report_take_table(page->lead, stats, table);

	AUTO(report) *section = report_create();
	report_take(section, pieces.reports[PIECE_CHARTS + FRAME_TIME], ITEMS_ALL);
	report_take(section, pieces.reports[PIECE_CHARTS + CPU], ITEMS_ALL);
	report_take(section, pieces.reports[PIECE_CHARTS + GPU], ITEMS_ALL);
	report_take(section, stats, ITEM_BIT(ITEM_NOTE));
	page_add_section(page, "Frame times", section);

	report_take(section, pieces.reports[PIECE_HISTOGRAM], ITEMS_ALL);
	report_take(section, pieces.reports[PIECE_CDF], ITEMS_ALL);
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
