/*
 * Writes made-up reports for test_report.py to read back:
 *
 *	sample_reports NAME FORMAT	on stdout; the format may also be "color", "png" or "svg",
 *					the last two of which write 0.png, 1.png and so on
 *	sample_reports trace FILE
 */
#include "base/log.h"
#include "report/chrome_trace.h"
#include "report/picture.h"
#include "report/report.h"

#include <string.h>

static const char *const odd_names[] = {
	"</script><img src=x onerror=\"document.title='run'\"><!--",
	"=1+1",
	"a,\"b\"\nc|d",
	"\033[31mred\xc2\x9b",
	"bad\xff\xef\xbf\xbf",
	"描画 é",
};

static const struct table_column columns[] = {
	{ "name", "name", UNIT_TEXT },
	{ "count", "count", UNIT_COUNT },
	{ "time_ns", "time", UNIT_NS },
	{ "share_pct", "share", UNIT_PERCENT, .plus = true },
	{ "whole", "whole", UNIT_BOOL, FOR_PROGRAMS },
	{ NULL, "remark", UNIT_TEXT, FOR_PEOPLE },
	{ 0 },
};
static const struct table_schema things = { "things", columns };
static const struct plot_axis frames = { "frame", UNIT_COUNT };
static const struct plot_axis times = { "time", UNIT_NS, .from_zero = true };
static const struct plot_axis no_axis;

static void make_tables(struct report *report)
{
	report_finding(report, "B is slower.");
	report_warning(report, "Cut off.");
	struct table *table = report_table(report, &things);
	TABLE_ADD(table, cell_text("glClear"), cell_int(INT64_MAX), cell_int(1500), cell_real(0.1),
		  cell_bool(true), cell_text("first"));
	TABLE_ADD(table, cell_text("描画"), cell_int(-3), cell_none(), cell_real(NAN),
		  cell_bool(false));
	TABLE_ADD(table, cell_text("glEnd"), cell_int(20), cell_int(2000000), cell_real(INFINITY));

	static const struct table_column totals[] = { { "size_bytes", "size", UNIT_BYTES },
						      { "ratio", "the ratio", UNIT_RATIO },
						      { 0 } };
	table = report_table(report,
			     &(struct table_schema){ "totals", totals, .layout = LAYOUT_RECORD });
	TABLE_ADD(table, cell_int(1500000), cell_real(1.0 / 3));

	static const struct table_schema fixed = { "things", columns, .layout = LAYOUT_FIXED,
						   .heading = "two\n  lines", .rule = 12 };
	table = report_table(report, &fixed);
	table->columns[0].width = 8;
	table->columns[1].width = -4;
	table->columns[1].before = " |";
	table->columns[3].before = " never";
	TABLE_ADD(table, cell_text("more"), cell_int(1), cell_int(999));
	report_note(report, "A note.");
}

static void make_names(struct report *report)
{
	report_set_title(report, odd_names[0], odd_names[3]);
	struct table *table = report_table(report, &things);
	struct plot *plot =
		report_plot(report, odd_names[0], (struct plot_axis){ odd_names[4] }, no_axis);
	for (size_t i = 0; i < ARRAY_SIZE(odd_names); i++) {
		report_say(report, i % 2 ? ITEM_HEADING : ITEM_FINDING, "%s", odd_names[i]);
		TABLE_ADD(table, cell_text(odd_names[i]));
		plot_add_point(plot_add_series(plot, odd_names[i], MARK_BAR, COLOR_AUTO),
			       (double)i + 1, plot_category(plot, odd_names[i]));
	}
}

static double noise(void)
{
	static uint32_t state = 1;
	state = state * 1664525 + 1013904223;
	return state / 0x1p32;
}

static void make_plots(struct report *report)
{
	struct plot *lines = report_plot(report, "Lines", frames, times);
	struct plot *marks = report_plot(report, "Marks", frames, times);
	struct plot *histogram =
		report_plot(report, "Histogram", (struct plot_axis){ "time", UNIT_NS, false, true },
			    (struct plot_axis){ "frames", UNIT_COUNT });
	struct plot *cdf =
		report_plot(report, "CDF", times, (struct plot_axis){ "", UNIT_PERCENT });
	struct plot *strip = report_plot(report, "Runs", times, no_axis);
	plot_add_rule(lines, (struct plot_rule){ "60 FPS", false, 1e9 / 60 });
	plot_add_rule(cdf, (struct plot_rule){ "60 FPS", true, 1e9 / 60 });

	for (int side = 0; side < 2; side++) {
		const char *name = side ? "B" : "A";
		struct plot_series *line = plot_add_series(lines, name, MARK_LINE, COLOR_AUTO);
		struct plot_series *scatter =
			plot_add_series(marks, name, side ? MARK_CROSS : MARK_PLUS, COLOR_AUTO);
		struct plot_series *runs = plot_add_series(strip, NULL, MARK_DOT, COLOR_AUTO);
		double row = plot_category(strip, name), values[200];
		for (int i = 0; i < 200; i++) {
			values[i] =
				i == 70 ? 4e7 + 1e7 * side : (1 + side + noise() * noise()) * 5e6;
			plot_add_point(line, i, values[i]);
			plot_add_point(scatter, i, values[i]);
			if (i < 10)
				plot_add_point(runs, values[i], row);
		}
		plot_add_histogram(histogram, name, values, 200,
				   (struct plot_bins){ 4e6, 6e7, 40 });
		plot_add_cdf(cdf, name, values, 200);
	}

	struct plot *bars = report_plot(report, "Bars", times, no_axis);
	plot_add_point(plot_add_series(bars, "slower", MARK_BAR, COLOR_RED), 9e6,
		       plot_category(bars, "glDrawArrays"));
	plot_add_point(plot_add_series(bars, "faster", MARK_BAR, COLOR_BLUE), -3e6,
		       plot_category(bars, "glClear"));

	struct plot *changes = report_plot(report, "Intervals",
					   (struct plot_axis){ "change", UNIT_PERCENT }, no_axis);
	struct plot_series *intervals = plot_add_series(changes, NULL, MARK_INTERVAL, COLOR_AUTO);
	plot_add_interval(intervals, plot_category(changes, "gears"), -2, 1, 3);
	plot_add_interval(intervals, plot_category(changes, "shadow"), 4, 7.5, 12);
	plot_add_rule(changes, (struct plot_rule){ NULL, true, 0 });
}

/* Every mark on nothing, on one point, and on values at the ends of what a double holds. */
static void make_edges(struct report *report)
{
	static const double values[] = { 0, 1e308, -1e308, 1e-320 };
	for (enum plot_mark mark = MARK_LINE; mark <= MARK_INTERVAL; mark++) {
		for (size_t count = 0; count <= ARRAY_SIZE(values); count++) {
			struct plot_axis axis = { "", UNIT_NS, .logarithmic = count == 4 };
			struct plot *plot = report_plot(report, "Edge", axis, axis);
			struct plot_series *series = plot_add_series(plot, "", mark, COLOR_AUTO);
			for (size_t i = 0; i < count; i++)
				plot_add_point(series, values[i], values[i]);
		}
	}
}

/* One frame of 300,000 takes 90 ms, and one 0.1 ms; the rest take 4 to 5. */
static void make_spikes(struct report *report)
{
	for (int scatter = 0; scatter < 2; scatter++) {
		struct plot *plot = report_plot(report, "Spikes", frames, times);
		struct plot_series *series =
			plot_add_series(plot, NULL, scatter ? MARK_PLUS : MARK_LINE, COLOR_AUTO);
		for (int i = 0; i < 300000; i++)
			plot_add_point(series, i,
				       i == 123457   ? 9e7
				       : i == 200001 ? 1e5
						     : floor(4e6 + 1e6 * noise()));
	}
}

static void fill_row(void *name, size_t row, struct cell *cells)
{
	cells[0] = cell_text(name);
	cells[1] = cell_int((int64_t)row);
}

static void make_huge(struct report *report)
{
	static char name[3000];
	memset(name, '<', sizeof(name) - 1);
	for (int i = 0; i < 3; i++)
		table_set_source(report_table(report, &things),
				 (struct row_source){ 50000000, fill_row, xstrdup(name) });
	struct plot *plot = report_plot(report, name, times, no_axis);
	for (int i = 0; i < 300; i++)
		plot_add_point(plot_add_series(plot, name, MARK_BAR, COLOR_AUTO), i,
			       plot_category(plot, name));
}

static void make_endless(struct report *report)
{
	for (int i = 0; i < 3000; i++)
		report_note(report, "%01000d", i);
}

static struct error *write_trace(const char *path)
{
	AUTO(chrome_trace) *trace = NULL;
	TRY(chrome_trace_open(path, &trace));
	chrome_trace_process(trace, 1, odd_names[0]);
	chrome_trace_thread(trace, (struct chrome_track){ 1, 1 }, "main");

	const struct chrome_arg args[] = { { "bytes", cell_int(7) },
					   { "lost", cell_none() },
					   { 0 } };
	struct chrome_event event = { { 1, 1 }, "work", "app", -1005, 9007199254740993, args };
	chrome_trace_span(trace, &event);
	chrome_trace_instant(trace, &event);
	chrome_trace_counter(trace, &event);
	for (enum chrome_flow phase = FLOW_START; phase <= FLOW_END; phase++)
		chrome_trace_flow(trace, &event, phase, 5);

	struct chrome_lanes lanes = { { 1, 10 }, "GPU" };
	for (int i = 0; i < 18; i++)
		chrome_trace_lane_span(trace, &lanes,
				       (struct chrome_event){ .name = "draw",
							      .start_ns = i * 1000,
							      .duration_ns = 17000 });
	return chrome_trace_commit(trace, "aligned");
}

static struct error *write_report(const struct report *report, const char *format)
{
	if (!strcmp(format, "png") || !strcmp(format, "svg")) {
		for (size_t i = 0, count = 0; i < report->count; i++) {
			if (!report->items[i].plot)
				continue;
			AUTO_FREE char *path = xasprintf("%zu.%s", count++, format);
			TRY(picture_save(report->items[i].plot, path));
		}
		return NULL;
	}
	struct render_options options = render_options_for(stdout, REPORT_TEXT);
	options.command = "sample";
	options.color = !strcmp(format, "color");
	if (!options.color)
		TRY(report_format_parse(format, &options.format));
	return report_render(report, &options, stdout);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*make)(struct report *report);
	} samples[] = {
		{ "tables", make_tables },   { "names", make_names },	{ "plots", make_plots },
		{ "edges", make_edges },     { "spikes", make_spikes }, { "huge", make_huge },
		{ "endless", make_endless },
	};
	if (argc == 3 && !strcmp(argv[1], "trace"))
		return log_error(write_trace(argv[2]));
	for (size_t i = 0; argc == 3 && i < ARRAY_SIZE(samples); i++) {
		if (strcmp(argv[1], samples[i].name))
			continue;
		AUTO(report) *report = report_create();
		samples[i].make(report);
		return log_error(write_report(report, argv[2]));
	}
	return 2;
}
