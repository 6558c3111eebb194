#include "report/scale.h"

#include <stdio.h>

static void widen(struct scale *scale, double value)
{
	if (scale->logarithmic && value <= 0)
		return;
	scale->low = MIN(scale->low, value);
	scale->high = MAX(scale->high, value);
}

static void widen_by_series(struct scale *scale, const struct plot_series *series, bool along_x)
{
	double low = INFINITY, high = -INFINITY, floor_value = scale->logarithmic ? 0 : -INFINITY;
	for (size_t i = 0; i < series->count; i++) {
		double value = along_x ? series->points[i].x : series->points[i].y;
		if (value > floor_value) {
			low = MIN(low, value);
			high = MAX(high, value);
		}
	}
	for (size_t i = 0; i < series->block_count && along_x; i++) {
		low = MIN(low, series->blocks[i].from);
		high = MAX(high, series->blocks[i].to);
	}
	if (low <= high) {
		widen(scale, low);
		widen(scale, high);
	}
}

static struct scale extent(const struct plot *plot, bool along_x)
{
	const struct plot_axis *axis = along_x ? &plot->x : &plot->y;
	struct scale scale = { INFINITY, -INFINITY, axis->logarithmic };
	bool from_zero = axis->from_zero;

	for (size_t i = 0; i < plot->series_count; i++) {
		const struct plot_series *series = plot->series[i];
		from_zero |= series->mark == (along_x ? MARK_BAR : MARK_HISTOGRAM);
		widen_by_series(&scale, series, along_x);
	}
	for (size_t i = 0; i < plot->rule_count; i++) {
		if (plot->rules[i].vertical == along_x)
			widen(&scale, plot->rules[i].value);
	}
	if (from_zero || scale.low > scale.high)
		widen(&scale, scale.logarithmic ? 1 : 0);

	double size = fmax(fabs(scale.low), fabs(scale.high));
	if (scale.high - scale.low > size * 1e-14)
		return scale;
	double margin = scale.logarithmic ? size / 2 : fmax(size / 10, 1);
	scale.high += margin;
	if (scale.low != 0)
		scale.low -= margin;
	return scale;
}

/* 1, 2 or 5 times a power of ten. */
static double round_step(const struct scale *scale, enum unit unit, int ticks)
{
	double least = (scale->high - scale->low) / MAX(MIN(ticks, SCALE_MAX_TICKS / 2), 2);
	double power = pow(10, floor(log10(least)));
	double digit = least / power;
	double step = power * (digit <= 1.2 ? 1 : digit <= 2.5 ? 2 : digit <= 6 ? 5 : 10);
	return unit == UNIT_COUNT ? fmax(step, 1) : step;
}

/* In the unit that suits @size, with the decimals that @step needs. */
static struct quantity tick_label(double value, double step, double size, enum unit unit)
{
	static const char *const suffixes[UNIT_RATIO + 1][4] = {
		[UNIT_NS] = { " ns", " µs", " ms", " s" },
		[UNIT_BYTES] = { " B", " kB", " MB", " GB" },
		[UNIT_PERCENT] = { "%" },
	};
	size_t rank = 0;
	double divisor = 1;
	for (; rank < 3 && suffixes[unit][rank + 1] && size >= divisor * 1000; rank++)
		divisor *= 1000;

	int decimals = (int)fmax(0, ceil(-log10(step / divisor) - 1e-6));
	const char *suffix = suffixes[unit][rank] ? suffixes[unit][rank] : "";
	struct quantity label = { "0" };
	if (value != 0 && (decimals > 12 || fabs(value / divisor) >= 1e15))
		snprintf(label.text, sizeof(label.text), "%g%s", value / divisor, suffix);
	else if (value != 0)
		snprintf(label.text, sizeof(label.text), "%.*f%s", decimals, value / divisor,
			 suffix);
	return label;
}

static void add_tick(struct scale *scale, double value, struct quantity label)
{
	double share = scale_share(scale, value);
	if (scale->tick_count < SCALE_MAX_TICKS && share > -1e-9 && share < 1 + 1e-9)
		scale->ticks[scale->tick_count++] = (struct tick){ value, label };
}

static void add_logarithmic_ticks(struct scale *scale, enum unit unit, int ticks)
{
	static const int digits[] = { 1, 2, 5 };
	double decades = log10(scale->high) - log10(scale->low);
	size_t per_decade = decades * 3 <= ticks + 2 ? 3 : 1;
	int stride = (int)ceil(decades / MAX(ticks, 2));

	/* Where powers are skipped, none may be wasted below the scale. */
	double first = stride > 1 ? ceil(log10(scale->low)) : floor(log10(scale->low));
	for (int power = (int)first; power <= log10(scale->high); power += stride) {
		for (size_t i = 0; i < per_decade; i++) {
			double value = digits[i] * pow(10, power);
			add_tick(scale, value, tick_label(value, value, value, unit));
		}
	}
}

static void add_ticks(struct scale *scale, enum unit unit, int ticks, bool round_ends)
{
	if (scale->logarithmic && scale->high >= scale->low * 10) {
		add_logarithmic_ticks(scale, unit, ticks);
		return;
	}
	double step = round_step(scale, unit, ticks);
	double first = floor(scale->low / step + 1e-9);
	if (round_ends && !scale->logarithmic) {
		scale->low = fmin(scale->low, first * step);
		scale->high = fmax(scale->high, ceil(scale->high / step - 1e-9) * step);
	}
	double size = fmax(fabs(scale->low), fabs(scale->high));
	for (int i = 0; i < SCALE_MAX_TICKS; i++) {
		double value = (first + i) * step;
		add_tick(scale, value, tick_label(value, step, size, unit));
	}
}

struct scale scale_for_x(const struct plot *plot, int ticks)
{
	struct scale scale = extent(plot, true);
	add_ticks(&scale, plot->x.unit, ticks, false);
	return scale;
}

struct scale scale_for_y(const struct plot *plot, int ticks)
{
	if (plot->category_count)
		return (struct scale){ -0.5, (double)plot_row_count(plot) - 0.5 };
	struct scale scale = extent(plot, false);
	add_ticks(&scale, plot->y.unit, ticks, true);
	return scale;
}
