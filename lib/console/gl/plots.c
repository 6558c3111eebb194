/* plot-calls and plot-frame-time: a mark for each whole frame. */
#include "console/gl/commands.h"

#include "base/clock.h"

#define DEFAULT_PICTURE "analyzer_calls.png"
#define PICTURE_HELP                                                                               \
	"Draws in the terminal, and writes ./" DEFAULT_PICTURE " unless out names another\n"       \
	"file. At the prompt, the picture also opens in a viewer."

static const struct plot_axis frame_axis = { "frame num", UNIT_COUNT };

static const struct command_option option_sum = {
	.name = "f",
	.type = OPTION_CHOICE,
	.help = "the clock (default: cpu, if measured)",
	.choices = clock_keys,
	.alias = "metric",
};

static const struct table_column count_columns[] = {
	{ "frame", .unit = UNIT_COUNT },
	{ "calls", .unit = UNIT_COUNT },
	{ 0 },
};
static const struct table_schema count_schema = { "points", count_columns, FOR_PROGRAMS };

static const struct table_column time_columns[] = {
	{ "label" }, { "clock" }, { "frame", .unit = UNIT_COUNT }, { "total_ns", .unit = UNIT_NS },
	{ 0 },
};
static const struct table_schema time_schema = { "points", time_columns, FOR_PROGRAMS };

static struct error *check_whole_frames(const struct view *view)
{
	return view_whole_frames(view)
		       ? NULL
		       : error_new("%s has no whole frame to plot; show-prof tells what it holds",
				   view->label);
}

static struct error *plot_calls(const struct query *query, struct report *report)
{
	const struct view *view = query_first_view(query);
	TRY(check_whole_frames(view));
	const struct argument *filter = query_argument(query, &option_call_filter);
	if (!filter)
		return error_new("f=REGEX must name the calls to count, as in f=glDraw");
	AUTO_FREE bool *chosen = NULL;
	TRY(query_names(query, view, &chosen));

	AUTO_FREE char *title = xasprintf("Calls to %s per frame", filter->text);
	struct plot *plot = report_plot(report, title, frame_axis,
					(struct plot_axis){ "call count", UNIT_COUNT, true });
	struct plot_series *series = plot_add_series(plot, view->label, MARK_PLUS, COLOR_BLUE);
	struct table *table = report_table(report, &count_schema);
	size_t row = view->first_row;
	for (size_t i = 0; i < view_whole_frames(view); i++) {
		size_t frame = view->first_frame + i;
		int64_t count = 0;
		for (size_t end = apitrace_frame_end(view->profile, frame); row < end; row++)
			count += chosen[apitrace_name_id(view->profile, row)];
		plot_add_point(series, (double)frame, (double)count);
		TABLE_ADD(table, cell_int(frame), cell_int(count));
	}
	return query_save_plot(query, plot, DEFAULT_PICTURE, report);
}

/* The greatest sum of a whole frame, or UNMEASURED. */
static int64_t longest_sum(const struct frames *frames, enum clock clock)
{
	int64_t longest_ns = UNMEASURED;
	for (size_t i = 0; i + frames->ends_partial < frames->count; i++)
		longest_ns = MAX(longest_ns, frames->items[i].sum_ns[clock]);
	return longest_ns;
}

static int64_t longest_of_sides(const struct sides *sides, enum clock clock)
{
	int64_t first_ns = longest_sum(&sides->frames[0], clock);
	int64_t second_ns = longest_sum(&sides->frames[1], clock);
	return MAX(first_ns, second_ns);
}

/* The rows of one side. Text and a picture never ask for them. */
struct sums {
	const char *label;
	enum clock clock;
	size_t first_frame;
	int64_t ns[];
};

static void fill_sum(void *context, size_t row, struct cell *cells)
{
	const struct sums *sums = context;
	cells[0] = cell_text(sums->label);
	cells[1] = cell_text(clock_keys[sums->clock]);
	cells[2] = cell_int((int64_t)(sums->first_frame + row));
	cells[3] = cell_measured_ns(sums->ns[row]);
}

static void add_sums(const struct view *view, const struct frames *frames, enum clock clock,
		     int64_t unit_ns, struct plot_series *series, struct table *table)
{
	size_t count = view_whole_frames(view);
	struct sums *sums = xcalloc(1, sizeof(*sums) + count * sizeof(*sums->ns));
	*sums = (struct sums){ arena_strdup(&table->arena, view->label), clock, frames->first };
	for (size_t i = 0; i < count; i++) {
		int64_t sum_ns = sums->ns[i] = frames->items[i].sum_ns[clock];
		if (sum_ns != UNMEASURED)
			plot_add_point(series, (double)(frames->first + i),
				       (double)sum_ns / (double)unit_ns);
	}
	table_set_source(table, (struct row_source){ count, fill_sum, sums });
}

static struct error *plot_frame_time(const struct query *query, struct report *report)
{
	SIDES(sides, query);
	for (size_t i = 0; i < sides.count; i++)
		TRY(check_whole_frames(&sides.views[i]));
	bool gpu_alone = longest_of_sides(&sides, CPU) == UNMEASURED &&
			 longest_of_sides(&sides, GPU) != UNMEASURED;
	enum clock clock = query_integer(query, &option_sum, gpu_alone ? GPU : CPU);
	int64_t longest_ns = longest_of_sides(&sides, clock);
	if (longest_ns == UNMEASURED)
		return error_new("no %s times were measured; replay with --p%s",
				 clock_titles[clock], clock_keys[clock]);

	bool slow = longest_ns > 10 * NS_PER_MS;
	AUTO_FREE char *label =
		xasprintf("%s duration in %s", clock_titles[clock], slow ? "ms" : "µs");
	struct plot *plot = report_plot(report, "Frame duration", frame_axis,
					(struct plot_axis){ label, UNIT_NUMBER, true });
	for (size_t i = 0; i < sides.count; i++) {
		const struct view *view = &sides.views[i];
		bool second = sides.views[i].side;
		if (longest_sum(&sides.frames[i], clock) == UNMEASURED)
			report_warning(report, "%s has no %s times", view->label,
				       clock_titles[clock]);
		else
			add_sums(view, &sides.frames[i], clock, slow ? NS_PER_MS : NS_PER_US,
				 plot_add_series(plot, view->label, second ? MARK_CROSS : MARK_PLUS,
						 second ? COLOR_RED : COLOR_BLUE),
				 report_table(report, &time_schema));
	}
	report_note(report, "Each mark is the summed time of a frame's calls, without the swap.");
	return query_save_plot(query, plot, DEFAULT_PICTURE, report);
}

const struct command plot_calls_command = {
	.name = "plot-calls",
	.summary = "plot how often calls are made in each frame",
	.help = "f is required.\n" PICTURE_HELP,
	.options = OPTIONS(&option_call_filter, &option_picture),
	.needs = PART_BIT(PART_CALLS),
	.sides = ONE_SIDE,
	.run = plot_calls,
	.question = ASKS_PLOT,
	.check = check_calls,
};

const struct command plot_frame_time_command = {
	.name = "plot-frame-time",
	.summary = "plot the summed call time of each frame",
	.help = PICTURE_HELP
	"\nCovers both profiles unless one is named: p1 is a blue +, p2 a red x.",
	.options = OPTIONS(&option_sum, &option_picture, &option_implausible),
	.needs = PART_BIT(PART_CALLS),
	.run = plot_frame_time,
	.question = ASKS_PLOT,
	.shows = has_frames,
};
