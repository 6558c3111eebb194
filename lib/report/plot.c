#include "report/plot.h"

#include "stats/order.h"

static const char *keep(struct plot *plot, const char *text)
{
	if (!text)
		return NULL;
	STRBUF(readable);
	cell_add_readable(&readable, cell_text(text), UNIT_TEXT);
	return arena_strdup(&plot->arena, strbuf_text(&readable));
}

struct plot *plot_create(const char *title, struct plot_axis x, struct plot_axis y)
{
	struct plot *plot = xcalloc(1, sizeof(*plot));
	plot->title = keep(plot, title ? title : "");
	plot->x = x;
	plot->x.label = keep(plot, x.label ? x.label : "");
	plot->y = y;
	plot->y.label = keep(plot, y.label ? y.label : "");
	return plot;
}

void plot_destroy(struct plot *plot)
{
	if (!plot)
		return;
	for (size_t i = 0; i < plot->series_count; i++) {
		free(plot->series[i]->points);
		free(plot->series[i]->blocks);
	}
	free(plot->series);
	free(plot->rules);
	free(plot->categories);
	free(plot->x_names);
	arena_deinit(&plot->arena);
	free(plot);
}

struct plot_series *plot_add_series(struct plot *plot, const char *name, enum plot_mark mark,
				    enum plot_color color)
{
	struct plot_series *series = arena_alloc(&plot->arena, sizeof(*series));
	series->name = keep(plot, name);
	series->mark = mark;
	series->color = color ? color : COLOR_BLUE + plot->series_count % COLOR_GREY;
	*ARRAY_PUSH(plot->series, plot->series_count) = series;
	return series;
}

/* Within these bounds, differences and quotients of values are finite. */
static double bounded(double value)
{
	return fabs(value) < 1e-100 ? 0 : fabs(value) > 1e100 ? copysign(1e100, value) : value;
}

void plot_add_point(struct plot_series *series, double x, double y)
{
	if (isfinite(x) && isfinite(y))
		*ARRAY_PUSH(series->points, series->count) =
			(struct plot_point){ bounded(x), bounded(y) };
}

void plot_add_interval(struct plot_series *series, double category, double low, double estimate,
		       double high)
{
	if (!isfinite(estimate))
		return;
	bool has_ends = isfinite(low) && isfinite(high);
	plot_add_point(series, has_ends ? low : estimate, category);
	plot_add_point(series, estimate, category);
	plot_add_point(series, has_ends ? high : estimate, category);
}

struct plot_block *plot_add_block(struct plot_series *series, double category, int64_t from,
				  int64_t to)
{
	struct plot_block *block = ARRAY_PUSH(series->blocks, series->block_count);
	*block = (struct plot_block){ (double)from, (double)to, (uint32_t)category, 1 };
	return block;
}

void plot_add_rule(struct plot *plot, struct plot_rule rule)
{
	if (!isfinite(rule.value))
		return;
	rule.value = bounded(rule.value);
	rule.label = keep(plot, rule.label);
	*ARRAY_PUSH(plot->rules, plot->rule_count) = rule;
}

void plot_name_x(struct plot *plot, const char *name)
{
	*ARRAY_PUSH(plot->x_names, plot->x_name_count) = keep(plot, name);
}

double plot_category(struct plot *plot, const char *name)
{
	*ARRAY_PUSH(plot->categories, plot->category_count) = keep(plot, name ? name : "");
	return (double)(plot->category_count - 1);
}

void plot_add_cdf(struct plot *plot, const char *name, double *values, size_t count)
{
	struct plot_series *series = plot_add_series(plot, name, MARK_STEP, COLOR_AUTO);
	if (!count)
		return;
	sort_rising(values, count);
	plot_add_point(series, values[0], 0);
	for (size_t i = 0; i < count; i++) {
		if (i + 1 == count || values[i + 1] != values[i])
			plot_add_point(series, values[i], 100.0 * (double)(i + 1) / (double)count);
	}
}

void plot_add_histogram(struct plot *plot, const char *name, const double *values, size_t count,
			struct plot_bins bins)
{
	struct plot_series *series = plot_add_series(plot, name, MARK_HISTOGRAM, COLOR_AUTO);
	bool logarithmic = plot->x.logarithmic;
	double low = logarithmic ? log(bins.low) : bins.low;
	double span = (logarithmic ? log(bins.high) : bins.high) - low;
	if (!count || !bins.count || !isfinite(span))
		return;
	if (span <= 0)
		span = 1;

	for (size_t i = 0; i <= bins.count; i++) {
		double edge = low + span * (double)i / (double)bins.count;
		plot_add_point(series, logarithmic ? exp(edge) : edge, 0);
	}
	if (series->count <= bins.count)
		return;
	for (size_t i = 0; i < count; i++) {
		double share = ((logarithmic ? log(values[i]) : values[i]) - low) / span;
		double bin =
			share > 0 ? MIN(share * (double)bins.count, (double)bins.count - 1) : 0;
		series->points[(size_t)bin].y++;
	}
}
