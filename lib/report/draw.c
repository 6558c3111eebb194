/* The layout of a plot: title, legend, axes, series and rules, in that order from the top. */
#include "base/text.h"
#include "report/canvas.h"
#include "report/scale.h"
#include "report/timeline.h"

#define DOTS_PER_INCH 96
#define MAX_LEGEND_LINES 4
#define MAX_LEGEND_NAME 40

struct drawing {
	const struct plot *plot;
	struct canvas *canvas;
	struct scale x, y;
	double left, right, top, bottom; /* where the ends of the scales lie */
};

uint32_t ink_rgb(int ink)
{
	static const uint32_t colors[] = {
		[COLOR_BLUE] = 0x2563eb,   [COLOR_RED] = 0xdc2626,   [COLOR_GREEN] = 0x16a34a,
		[COLOR_PURPLE] = 0x9333ea, [COLOR_AMBER] = 0xd97706, [COLOR_TEAL] = 0x0891b2,
		[COLOR_GREY] = 0x6b7280,   [COLOR_PINK] = 0xe0529c,  [COLOR_BROWN] = 0x7c4a21,
		[COLOR_NAVY] = 0x1e2f6e,   [COLOR_OLIVE] = 0x7a7a12, [INK_TEXT] = 0x111827,
		[INK_LABEL] = 0x4b5563,	   [INK_AXIS] = 0x9ca3af,    [INK_GRID] = 0xe5e7eb,
		[INK_RULE] = 0x4b5563,
	};
	return colors[ink];
}

static struct plot_point at(double x, double y)
{
	return (struct plot_point){ x, y };
}

static double text_width(const struct canvas *canvas, const char *text)
{
	return (double)readable_width(text) * canvas->char_width;
}

static void draw_text(struct canvas *canvas, struct plot_point place, enum anchor anchor,
		      const char *text, int ink, double room)
{
	STRBUF(shown);
	strbuf_adds(&shown, text);
	readable_shorten(&shown, (size_t)fmax(room / canvas->char_width + 0.01, 4));
	if (shown.length)
		canvas->text(canvas, place, anchor, strbuf_text(&shown), ink);
}

static void draw_line(struct canvas *canvas, struct plot_point from, struct plot_point to, int ink)
{
	if (ink != INK_GRID || !canvas->coarse)
		canvas->path(canvas, (struct plot_point[]){ from, to }, 2, ink);
}

static double clamp_share(double share)
{
	return fmin(fmax(share, 0), 1);
}

static double place_x(const struct drawing *d, double x)
{
	return d->left + clamp_share(scale_share(&d->x, x)) * (d->right - d->left);
}

static double place_y(const struct drawing *d, double y)
{
	double share = clamp_share(scale_share(&d->y, y));
	return d->top + (d->plot->category_count ? share : 1 - share) * (d->bottom - d->top);
}

static struct plot_point place(const struct drawing *d, struct plot_point point)
{
	return at(place_x(d, point.x), place_y(d, point.y));
}

static void draw_swatch(struct canvas *canvas, const struct plot_series *series, double x, double y)
{
	double width = 2 * canvas->char_width, half = canvas->line_height / 4;
	if (series->mark == MARK_BAR || series->mark == MARK_BLOCK)
		canvas->box(canvas, at(x, y - half), at(x + width, y + half), series->color, true);
	else if (mark_is_scatter(series->mark))
		canvas->mark(canvas, at(x + width / 2, y), series->mark, series->color);
	else
		draw_line(canvas, at(x, y), at(x + width - 1, y), series->color);
}

/* Returns how many lines the legend takes. Without @canvas to draw on, it only measures. */
static int lay_legend(const struct plot *plot, const struct canvas *metrics, struct canvas *canvas,
		      double top)
{
	double unit = metrics->char_width, margin = metrics->coarse ? 0 : 2 * unit, x = margin;
	int lines = 0;
	for (size_t i = 0; i < plot->series_count; i++) {
		const struct plot_series *series = plot->series[i];
		if (text_is_empty(series->name))
			continue;
		double room = fmin(text_width(metrics, series->name), MAX_LEGEND_NAME * unit);
		if (!lines || x + room + 3 * unit > metrics->width) {
			x = margin;
			lines++;
		}
		double y = top + (lines - 0.5) * metrics->line_height;
		if (lines > MAX_LEGEND_LINES) {
			AUTO_FREE char *rest = xasprintf("and %zu more", plot->series_count - i);
			if (canvas)
				canvas->text(canvas, at(x, y), ANCHOR_START, rest, INK_LABEL);
			break;
		}
		if (canvas) {
			draw_swatch(canvas, series, x, y);
			draw_text(canvas, at(x + 3 * unit, y), ANCHOR_START, series->name,
				  INK_LABEL, room);
		}
		x += room + 6 * unit;
	}
	return lines;
}

static double row_height(const struct canvas *canvas)
{
	return canvas->line_height * (canvas->coarse ? 1 : 1.5);
}

static double top_margin(const struct plot *plot, const struct canvas *canvas)
{
	double lines = 1 + lay_legend(plot, canvas, NULL, 0) + !!*plot->y.label;
	return (lines + (canvas->coarse ? 0 : 1.5)) * canvas->line_height;
}

static double bottom_margin(const struct canvas *canvas)
{
	return 3 * canvas->line_height;
}

double plot_height(const struct plot *plot, const struct canvas *canvas, double preferred)
{
	double margins = top_margin(plot, canvas) + bottom_margin(canvas);
	if (plot->category_count)
		return margins + (double)plot_row_count(plot) * row_height(canvas);
	return fmax(preferred, margins + 8 * canvas->line_height);
}

struct canvas picture_canvas(const struct plot *plot)
{
	struct canvas canvas = { .width = 9 * DOTS_PER_INCH, .char_width = 7, .line_height = 16 };
	canvas.height = ceil(plot_height(plot, &canvas, 4 * DOTS_PER_INCH));
	return canvas;
}

static bool has_bars(const struct plot *plot)
{
	for (size_t i = 0; i < plot->series_count; i++) {
		if (plot->series[i]->mark == MARK_BAR)
			return true;
	}
	return false;
}

static double label_room(const struct drawing *d)
{
	double widest = 0;
	for (size_t i = 0; i < d->y.tick_count; i++)
		widest = fmax(widest, text_width(d->canvas, d->y.ticks[i].label.text));
	for (size_t i = 0; i < plot_row_count(d->plot); i++)
		widest = fmax(widest, text_width(d->canvas, d->plot->categories[i]));
	double unit = d->canvas->char_width;
	return fmin(widest, floor(d->canvas->width / unit * 0.35) * unit);
}

/* The line of the y axis. Marks at the low end of x stay clear of it. */
static double axis_x(const struct drawing *d)
{
	return d->left - (d->canvas->coarse ? 1 : 2 * MARK_RADIUS);
}

static void draw_y_axis(const struct drawing *d, double room)
{
	struct canvas *canvas = d->canvas;
	double end = axis_x(d) - canvas->char_width - canvas->coarse;
	for (size_t i = 0; i < d->y.tick_count; i++) {
		double y = place_y(d, d->y.ticks[i].value);
		draw_line(canvas, at(axis_x(d), y), at(d->right, y), INK_GRID);
		draw_text(canvas, at(end, y), ANCHOR_END, d->y.ticks[i].label.text, INK_LABEL,
			  room);
	}
	for (size_t i = 0; i < plot_row_count(d->plot); i++)
		draw_text(canvas, at(end, place_y(d, (double)i)), ANCHOR_END,
			  d->plot->categories[i], INK_LABEL, room);
	draw_line(canvas, at(axis_x(d), d->top), at(axis_x(d), d->bottom), INK_AXIS);
}

static void draw_x_axis(const struct drawing *d)
{
	struct canvas *canvas = d->canvas;
	double line = canvas->line_height;
	double axis = d->bottom + (canvas->coarse ? line / 2 : 0);
	double labels = axis + line * (canvas->coarse ? 1 : 0.8);
	draw_line(canvas, at(axis_x(d), axis), at(d->right, axis), INK_AXIS);

	double free_from = 0;
	for (size_t i = 0; i < d->x.tick_count; i++) {
		const char *label = d->x.ticks[i].label.text;
		double x = place_x(d, d->x.ticks[i].value), half = text_width(canvas, label) / 2;
		draw_line(canvas, at(x, d->top), at(x, axis), INK_GRID);
		draw_line(canvas, at(x, axis), at(x, axis + (canvas->coarse ? 0 : 4)), INK_AXIS);
		if (x - half < free_from || x + half > canvas->width)
			continue;
		canvas->text(canvas, at(x, labels), ANCHOR_MIDDLE, label, INK_LABEL);
		free_from = x + half + canvas->char_width;
	}

	STRBUF(title);
	strbuf_adds(&title, d->plot->x.label);
	size_t hidden = d->plot->category_count - plot_row_count(d->plot);
	if (hidden)
		strbuf_addf(&title, " (%zu more rows are left out)", hidden);
	draw_text(canvas, at((d->left + d->right) / 2, labels + line * (canvas->coarse ? 1 : 1.2)),
		  ANCHOR_MIDDLE, strbuf_text(&title), INK_LABEL, d->right - d->left);
}

static void draw_curve(const struct drawing *d, const struct plot_series *series)
{
	bool histogram = series->mark == MARK_HISTOGRAM;
	bool filled = histogram && (!d->canvas->coarse || d->plot->series_count == 1);
	AUTO_FREE struct plot_point *path = xcalloc(2 * series->count + 1, sizeof(*path));
	size_t count = 0;

	for (size_t i = 0; i < series->count; i++) {
		struct plot_point point = place(d, series->points[i]);
		if (histogram && !i)
			path[count++] = at(point.x, d->bottom);
		if (i && series->mark != MARK_LINE) {
			struct plot_point held = path[count - 1];
			if (filled && held.y < d->bottom)
				d->canvas->box(d->canvas, held, at(point.x, d->bottom),
					       series->color, false);
			path[count++] = at(point.x, held.y);
		}
		path[count++] = point;
	}
	if (count == 1)
		d->canvas->mark(d->canvas, path[0], MARK_DOT, series->color);
	else if (count && !(filled && d->canvas->coarse))
		d->canvas->path(d->canvas, path, count, series->color);
}

static void draw_bar(const struct drawing *d, struct plot_point bar, int ink)
{
	struct canvas *canvas = d->canvas;
	double zero = place_x(d, 0), end = place_x(d, bar.x), y = place_y(d, bar.y);
	double half = row_height(canvas) * 0.3;
	if (bar.x != 0)
		canvas->box(canvas, at(fmin(zero, end), y - half),
			    at(fmax(fmax(zero, end), fmin(zero, end) + 1), y + half), ink, true);
	canvas->text(canvas, at(canvas->width - (canvas->coarse ? 0 : 2 * canvas->char_width), y),
		     ANCHOR_END, quantity_text(bar.x, d->plot->x.unit).text, INK_LABEL);
}

static void draw_interval(const struct drawing *d, const struct plot_point *three, int ink)
{
	struct plot_point low = place(d, three[0]), high = place(d, three[2]);
	double cap = d->canvas->line_height / 4;
	draw_line(d->canvas, low, high, ink);
	draw_line(d->canvas, at(low.x, low.y - cap), at(low.x, low.y + cap), ink);
	draw_line(d->canvas, at(high.x, high.y - cap), at(high.x, high.y + cap), ink);
	d->canvas->mark(d->canvas, place(d, three[1]), MARK_DOT, ink);
}

static void draw_blocks(const struct drawing *d, const struct plot_series *series)
{
	double half = row_height(d->canvas) * 0.3;
	double pitch = (d->x.high - d->x.low) / (d->right - d->left);
	size_t rows = plot_row_count(d->plot), count = blocks_thin(series, rows, pitch, NULL);
	AUTO_FREE struct plot_block *blocks = xcalloc(count + 1, sizeof(*blocks));
	blocks_thin(series, rows, pitch, blocks);
	for (size_t i = 0; i < count; i++) {
		struct plot_point from = place(d, at(blocks[i].from, blocks[i].row));
		d->canvas->box(d->canvas, at(from.x, from.y - half),
			       at(fmax(place_x(d, blocks[i].to), from.x + 1), from.y + half),
			       series->color, true);
	}
}

static void draw_series(const struct drawing *d, const struct plot_series *whole)
{
	/* Marks closer than their radius hide each other. */
	double pitch = mark_is_scatter(whole->mark) && !d->canvas->coarse ? MARK_RADIUS : 1;
	struct plot_grid grid = { &d->x, &d->y, (size_t)((d->right - d->left) / pitch) + 1,
				  (size_t)((d->bottom - d->top) / pitch) + 1 };
	struct plot_series series = series_thin(whole, &grid);

	if (mark_is_scatter(series.mark)) {
		for (size_t i = 0; i < series.count; i++)
			d->canvas->mark(d->canvas, place(d, series.points[i]), series.mark,
					series.color);
	} else if (series.mark == MARK_BAR) {
		for (size_t i = 0; i < series.count; i++)
			draw_bar(d, series.points[i], series.color);
	} else if (series.mark == MARK_INTERVAL) {
		for (size_t i = 0; i + 2 < series.count; i += 3)
			draw_interval(d, &series.points[i], series.color);
	} else {
		draw_curve(d, &series);
	}
	free(series.points);
}

static void draw_rule(const struct drawing *d, const struct plot_rule *rule)
{
	double x = place_x(d, rule->value), y = place_y(d, rule->value);
	if (rule->vertical)
		draw_line(d->canvas, at(x, d->top), at(x, d->bottom), INK_RULE);
	else
		draw_line(d->canvas, at(d->left, y), at(d->right, y), INK_RULE);
}

static void label_rule(const struct drawing *d, const struct plot_rule *rule)
{
	struct canvas *canvas = d->canvas;
	const char *label = text_or(rule->label, "");
	double room = (d->right - d->left) / 2, lift = canvas->coarse ? 0 : canvas->line_height / 2;
	if (!rule->vertical) {
		double y = place_y(d, rule->value);
		draw_text(canvas, at(d->right, y - lift), ANCHOR_END, label, INK_LABEL, room);
		return;
	}
	double x = place_x(d, rule->value);
	bool on_left = x > d->left + room;
	draw_text(canvas, at(x + canvas->char_width * (on_left ? -1 : 1), d->top - lift),
		  on_left ? ANCHOR_END : ANCHOR_START, label, INK_LABEL, room);
}

static void draw_heading(const struct plot *plot, struct canvas *canvas)
{
	double line = canvas->line_height;
	double margin = canvas->coarse ? 0 : 2 * canvas->char_width;
	double room = canvas->width - 2 * margin, y = canvas->coarse ? 0 : line / 2;
	draw_text(canvas, at(margin, y + line / 2), ANCHOR_START, plot->title, INK_TEXT, room);
	y += line * (canvas->coarse ? 1 : 1.2);
	y += lay_legend(plot, canvas, canvas, y) * line;
	draw_text(canvas, at(margin, y + line / 2), ANCHOR_START, plot->y.label, INK_LABEL, room);
}

void plot_draw(const struct plot *plot, struct canvas *canvas)
{
	struct drawing d = { plot, canvas };
	double unit = canvas->char_width;
	d.top = top_margin(plot, canvas);
	d.bottom = canvas->height - bottom_margin(canvas) - canvas->coarse;
	d.y = scale_for_y(plot, (int)((d.bottom - d.top) / canvas->line_height / 2.5));

	double room = label_room(&d);
	d.left = room + unit * (canvas->coarse ? 2 : 4);
	d.right = canvas->width - unit * (has_bars(plot) ? 12 : 4);
	d.x = scale_for_x(plot, (int)((d.right - d.left) / unit / 12));

	draw_heading(plot, canvas);
	draw_y_axis(&d, room);
	draw_x_axis(&d);
	for (size_t i = 0; i < plot->rule_count; i++)
		draw_rule(&d, &plot->rules[i]);
	for (size_t i = 0; i < plot->series_count; i++)
		(plot_is_timeline(plot) ? draw_blocks : draw_series)(&d, plot->series[i]);
	for (size_t i = 0; i < plot->rule_count; i++)
		label_rule(&d, &plot->rules[i]);
}
