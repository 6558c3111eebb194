/* A plot as data for chart.js, and as a still picture for where scripts may not run. */
#include "report/canvas.h"
#include "report/page/page.h"
#include "report/scale.h"
#include "report/timeline.h"

#define BYTES_PER_POINT 14
#define BYTES_PER_BLOCK 20
#define LEAST_SERIES_BYTES 400
#define MAX_RULES 50
#define MAX_STILL_BYTES 100000

static void add_name(struct strbuf *buf, const char *key, const char *name)
{
	STRBUF(shown);
	strbuf_adds(&shown, name ? name : "");
	readable_shorten(&shown, PAGE_NAME_WIDTH);
	strbuf_adds(buf, key);
	json_add_string(buf, strbuf_text(&shown));
}

static void add_axis(struct strbuf *buf, const char *key, const struct plot_axis *axis)
{
	static const char *const units[UNIT_RATIO + 1] = {
		[UNIT_COUNT] = "count",
		[UNIT_NS] = "ns",
		[UNIT_BYTES] = "bytes",
		[UNIT_PERCENT] = "percent",
	};
	strbuf_addf(buf, "\"%s\":{\"zero\":%d,\"log\":%d", key, axis->from_zero, axis->logarithmic);
	add_name(buf, ",\"unit\":", units[axis->unit]);
	add_name(buf, ",\"label\":", axis->label);
	strbuf_adds(buf, "},");
}

/* At most about @limit points, in a new array. */
static struct plot_series thin_to(const struct plot_series *series, struct plot_grid grid,
				  size_t limit)
{
	grid.columns = MAX(limit / 4, 2);
	if (!mark_is_scatter(series->mark))
		return series_thin(series, &grid);

	size_t least_rows = grid.rows;
	grid.columns = MIN(grid.columns, 4096);
	grid.rows = MAX(least_rows, 512);
	struct plot_series kept = series_thin(series, &grid);
	while (kept.count > limit && (grid.columns > 2 || grid.rows > least_rows)) {
		if (grid.rows > least_rows && grid.rows * 8 > grid.columns)
			grid.rows = MAX(grid.rows / 2, least_rows);
		else
			grid.columns /= 2;
		struct plot_series finer = kept;
		kept = series_thin(&finer, &grid);
		free(finer.points);
	}
	return kept;
}

static void add_number(struct strbuf *buf, size_t index, double value, int digits)
{
	if (index)
		strbuf_addc(buf, ',');
	if (value == floor(value))
		cell_add_raw(buf, cell_real(value));
	else
		strbuf_addf(buf, "%.*g", digits, value);
}

static void add_series(struct strbuf *buf, const struct plot_series *series)
{
	static const char *const marks[] = {
		[MARK_LINE] = "line", [MARK_STEP] = "step",	    [MARK_DOT] = "dot",
		[MARK_PLUS] = "plus", [MARK_CROSS] = "cross",	    [MARK_HISTOGRAM] = "histogram",
		[MARK_BAR] = "bar",   [MARK_INTERVAL] = "interval",
	};
	add_name(buf, "{\"name\":", series->name);
	strbuf_addf(buf, ",\"mark\":\"%s\",\"color\":%d,\"x\":[", marks[series->mark],
		    series->color);
	for (size_t i = 0; i < series->count; i++)
		add_number(buf, i, series->points[i].x, 15);
	strbuf_adds(buf, "],\"y\":[");
	for (size_t i = 0; i < series->count; i++)
		add_number(buf, i, series->points[i].y, fabs(series->points[i].y) < 1e3 ? 6 : 15);
	strbuf_adds(buf, "]}");
}

/* Says in @omissions what it left out. */
static void add_all_series(struct strbuf *buf, const struct plot *plot, size_t budget,
			   struct strbuf *omissions)
{
	struct scale x = scale_for_x(plot, 0), y = scale_for_y(plot, 0);
	struct plot_grid grid = { &x, &y, .rows = MAX(plot_row_count(plot), 2) };
	size_t count = MIN(plot->series_count, MAX(budget / LEAST_SERIES_BYTES, 1));
	size_t limit = budget / BYTES_PER_POINT / MAX(count, 1), points = 0, kept_points = 0;

	strbuf_adds(buf, "\"series\":[");
	for (size_t i = 0; i < count; i++) {
		const struct plot_series *series = plot->series[i];
		bool whole = series->count <= limit;
		struct plot_series kept = whole ? *series : thin_to(series, grid, limit);
		strbuf_adds(buf, i ? "," : "");
		add_series(buf, &kept);
		points += series->count;
		kept_points += kept.count;
		if (!whole)
			free(kept.points);
	}
	strbuf_adds(buf, "]");

	if (kept_points < points)
		strbuf_addf(omissions,
			    "%zu of %zu points are kept, to keep the page small: the highest and "
			    "lowest of every stretch are among them. ",
			    kept_points, points);
	if (count < plot->series_count)
		strbuf_addf(omissions, "%zu series are left out. ", plot->series_count - count);
}

/* As strings, since an id may have more digits than a script's numbers. */
static void add_frames(struct strbuf *buf, const struct plot_block *blocks, size_t count)
{
	while (count && !blocks[count - 1].has_frame)
		count--;
	for (size_t i = 0; i < count; i++) {
		strbuf_adds(buf, i ? "," : "],\"frames\":[");
		strbuf_addc(buf, '"');
		if (blocks[i].has_frame)
			cell_add_raw(buf, cell_int(blocks[i].frame));
		strbuf_addc(buf, '"');
	}
}

static size_t add_blocks(struct strbuf *buf, const struct plot_series *series, size_t rows,
			 double pitch)
{
	size_t count = blocks_thin(series, rows, pitch, NULL), joined = 0;
	AUTO_FREE struct plot_block *blocks = xcalloc(count + 1, sizeof(*blocks));
	blocks_thin(series, rows, pitch, blocks);
	add_name(buf, "{\"name\":", series->name);
	strbuf_addf(buf, ",\"color\":%d,\"blocks\":[", series->color);
	for (size_t i = 0; i < count; i++) {
		const struct plot_block *block = &blocks[i];
		const double numbers[] = { block->from - (i ? block[-1].from : 0),
					   block->to - block->from, block->row, block->count };
		for (size_t part = 0; part < ARRAY_SIZE(numbers); part++)
			add_number(buf, i + part, numbers[part], 15);
		joined += block->count > 1 ? block->count : 0;
	}
	add_frames(buf, blocks, count);
	strbuf_adds(buf, "]}");
	return joined;
}

static void add_timeline(struct strbuf *buf, const struct plot *plot, size_t budget,
			 struct strbuf *omissions)
{
	struct scale x = scale_for_x(plot, 0);
	double pitch = blocks_pitch(plot, x.high - x.low, budget / BYTES_PER_BLOCK);
	size_t joined = 0;
	strbuf_addf(buf, "\"extent\":[%.17g,%.17g],\"series\":[", x.low, x.high);
	for (size_t i = 0; i < plot->series_count; i++) {
		strbuf_adds(buf, i ? "," : "");
		joined += add_blocks(buf, plot->series[i], plot_row_count(plot), pitch);
	}
	strbuf_adds(buf, "]");
	if (joined)
		strbuf_addf(omissions,
			    "To keep the page small, %zu blocks shorter than %s are joined with "
			    "neighbours of their name. ",
			    joined, quantity_text(pitch, plot->x.unit).text);
}

static void add_rules_and_rows(struct strbuf *buf, const struct plot *plot,
			       struct strbuf *omissions)
{
	strbuf_adds(buf, "\"rules\":[");
	for (size_t i = 0; i < MIN(plot->rule_count, MAX_RULES); i++) {
		strbuf_addf(buf, "%s{\"vertical\":%d,\"value\":%.15g", i ? "," : "",
			    plot->rules[i].vertical, plot->rules[i].value);
		add_name(buf, ",\"label\":", plot->rules[i].label);
		strbuf_addc(buf, '}');
	}
	strbuf_adds(buf, "],\"rows\":[");
	for (size_t i = 0; i < plot_row_count(plot); i++)
		add_name(buf, i ? "," : "", plot->categories[i]);
	for (size_t i = 0; i < plot->x_name_count; i++)
		add_name(buf, i ? "," : "],\"names\":[", plot->x_names[i]);
	strbuf_adds(buf, "],");

	if (plot->rule_count > MAX_RULES)
		strbuf_addf(omissions, "%zu lines are left out. ", plot->rule_count - MAX_RULES);
	if (plot->category_count > PLOT_MAX_CATEGORIES)
		strbuf_addf(omissions, "%zu rows are left out. ",
			    plot->category_count - PLOT_MAX_CATEGORIES);
}

void page_add_chart(struct strbuf *buf, const struct plot *plot, size_t budget)
{
	STRBUF(omissions);
	strbuf_adds(buf, plot_is_timeline(plot) ? "<figure class=timeline><h3>"
			 : plot->category_count ? "<figure class=rows><h3>"
						: "<figure><h3>");
	page_add_text(buf, plot->title, PAGE_NAME_WIDTH);
	strbuf_adds(buf, "</h3><script type=application/json>{");
	add_axis(buf, "x", &plot->x);
	add_axis(buf, "y", &plot->y);
	add_rules_and_rows(buf, plot, &omissions);
	(plot_is_timeline(plot) ? add_timeline : add_all_series)(buf, plot, budget, &omissions);
	strbuf_adds(buf, "}</script>");

	STRBUF(still);
	plot_add_svg(&still, plot);
	bool fits = still.length <= MIN(budget / 2, MAX_STILL_BYTES);
	strbuf_addf(buf, "<div class=still>%s</div>",
		    fits ? strbuf_text(&still) : "This chart needs JavaScript.");
	if (omissions.length)
		strbuf_addf(buf, "<p class=note>%s</p>", strbuf_text(&omissions));
	strbuf_adds(buf, "</figure>\n");
}
