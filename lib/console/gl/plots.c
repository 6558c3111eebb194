/* plot-calls and plot-frame-time: a mark for each whole frame. */
#include "console/gl/commands.h"

#include "base/clock.h"
#include "base/parallel.h"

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

/* A value for each whole frame of a view. They become rows only if a format asks for those. */
struct marks {
	const struct view *view; /* only while they are measured */
	const bool *chosen;	 /* likewise: the names to count, or NULL to sum the clock */
	enum clock clock;
	const char *label;
	size_t first_frame, count;
	int64_t values[]; /* or UNMEASURED */
};

static int64_t count_calls(const struct apitrace_profile *profile, size_t frame, const bool *chosen)
{
	int64_t count = 0;
	size_t end = apitrace_frame_end(profile, frame);
	for (size_t row = apitrace_frame_begin(profile, frame); row < end; row++)
		count += chosen[apitrace_name_id(profile, row)];
	return count;
}

static void measure_marks(void *context, size_t task)
{
	struct marks *marks = context;
	const struct apitrace_profile *profile = marks->view->profile;
	size_t end = MIN((task + 1) * FRAMES_PER_TASK, marks->count);
	for (size_t i = task * FRAMES_PER_TASK; i < end; i++) {
		size_t frame = marks->first_frame + i;
		marks->values[i] = marks->chosen ? count_calls(profile, frame, marks->chosen)
						 : frame_sum(profile, frame, marks->clock);
	}
}

static struct marks *marks_of(const struct view *view, const bool *chosen, enum clock clock)
{
	size_t count = view_whole_frames(view);
	struct marks *marks = xcalloc(1, sizeof(*marks) + count * sizeof(*marks->values));
	*marks = (struct marks){ view, chosen, clock, NULL, view->first_frame, count };
	parallel_for(count / FRAMES_PER_TASK + 1, measure_marks, marks);
	return marks;
}

static int64_t greatest_mark(const struct marks *marks)
{
	int64_t greatest = UNMEASURED;
	for (size_t i = 0; i < marks->count; i++)
		greatest = MAX(greatest, marks->values[i]);
	return greatest;
}

static void draw_marks(const struct marks *marks, int64_t unit, struct plot_series *series)
{
	for (size_t i = 0; i < marks->count; i++) {
		if (marks->values[i] != UNMEASURED)
			plot_add_point(series, (double)(marks->first_frame + i),
				       (double)marks->values[i] / (double)unit);
	}
}

static struct error *check_whole_frames(const struct view *view)
{
	return view_whole_frames(view)
		       ? NULL
		       : error_new("%s has no whole frame to plot; show-prof tells what it holds",
				   view->label);
}

static void fill_count(void *context, size_t row, struct cell *cells)
{
	const struct marks *marks = context;
	cells[0] = cell_int((int64_t)(marks->first_frame + row));
	cells[1] = cell_int(marks->values[row]);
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
	struct marks *marks = marks_of(view, chosen, CPU);
	draw_marks(marks, 1, plot_add_series(plot, view->label, MARK_PLUS, COLOR_BLUE));
	table_set_source(report_table(report, &count_schema),
			 (struct row_source){ marks->count, fill_count, marks });
	return query_save_plot(query, plot, DEFAULT_PICTURE, report);
}

/* Fills in the @sides that have the clock. Returns their greatest sum, or UNMEASURED for none. */
static int64_t sum_sides(const struct query *query, enum clock clock, struct marks *sides[])
{
	int64_t greatest_ns = UNMEASURED;
	FOR_EACH_VIEW(view, &query->views) {
		AUTO_FREE struct marks *marks = marks_of(view, NULL, clock);
		int64_t own_ns = greatest_mark(marks);
		if (own_ns != UNMEASURED)
			sides[view->side] = TAKE(marks);
		greatest_ns = MAX(greatest_ns, own_ns);
	}
	return greatest_ns;
}

static void fill_sum(void *context, size_t row, struct cell *cells)
{
	const struct marks *marks = context;
	cells[0] = cell_text(marks->label);
	cells[1] = cell_text(clock_keys[marks->clock]);
	cells[2] = cell_int((int64_t)(marks->first_frame + row));
	cells[3] = cell_measured_ns(marks->values[row]);
}

/* The report takes @marks. */
static void add_sums(struct marks *marks, int64_t unit_ns, struct plot *plot, struct report *report)
{
	const struct view *view = marks->view;
	draw_marks(marks, unit_ns,
		   plot_add_series(plot, view->label, view->side ? MARK_CROSS : MARK_PLUS,
				   view->side ? COLOR_RED : COLOR_BLUE));
	struct table *table = report_table(report, &time_schema);
	marks->label = arena_strdup(&table->arena, view->label);
	table_set_source(table, (struct row_source){ marks->count, fill_sum, marks });
}

static struct error *plot_frame_time(const struct query *query, struct report *report)
{
	FOR_EACH_VIEW(view, &query->views)
		TRY(check_whole_frames(view));
	struct marks *sides[ARRAY_SIZE(query->views.items)] = { 0 };
	enum clock asked = query_integer(query, &option_sum, CPU), clock = asked;
	int64_t greatest_ns = sum_sides(query, clock, sides);
	if (greatest_ns == UNMEASURED && !query_argument(query, &option_sum)) {
		clock = GPU;
		greatest_ns = sum_sides(query, clock, sides);
	}
	if (greatest_ns == UNMEASURED)
		return error_new("no %s times were measured; replay with --p%s",
				 clock_titles[asked], clock_keys[asked]);

	bool slow = greatest_ns > 10 * NS_PER_MS;
	AUTO_FREE char *label =
		xasprintf("%s duration in %s", clock_titles[clock], slow ? "ms" : "µs");
	struct plot *plot = report_plot(report, "Frame duration", frame_axis,
					(struct plot_axis){ label, UNIT_NUMBER, true });
	FOR_EACH_VIEW(view, &query->views) {
		if (sides[view->side])
			add_sums(sides[view->side], slow ? NS_PER_MS : NS_PER_US, plot, report);
		else
			report_warning(report, "%s has no %s times", view->label,
				       clock_titles[clock]);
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
