#include "console/common/sample_plot.h"

#include "base/text.h"
#include "stats/order.h"

#include <ctype.h>

/* Samples that spread over more than this factor get a logarithmic axis. */
#define WIDE_SPREAD 8
#define BINS 48
#define MAX_SERIES 6

const struct command_option option_plot_kind = {
	.name = "kind",
	.type = OPTION_CHOICE,
	.help = "the kind of plot (default: time)",
	.choices = CHOICES("time", "cdf", "histogram"),
};

void sample_plot_deinit(struct sample_plot *plot)
{
	for (size_t i = 0; i < plot->count; i++) {
		free(plot->series[i].name);
		free(plot->series[i].points);
	}
	free(plot->series);
}

struct samples *sample_plot_series(struct sample_plot *plot, int side, const char *label,
				   const char *name)
{
	struct samples *samples = ARRAY_PUSH(plot->series, plot->count);
	samples->name =
		label && name ? xasprintf("%s: %s", label, name) : xstrdup(name ? name : label);
	samples->side = side;
	return samples;
}

/* The series that are drawn, in their own order, and what holds them all. */
struct choice {
	struct samples *series[MAX_SERIES];
	size_t count, left_out;
	struct plot_bins bins;
	bool by_side; /* each is all that its capture has, and gets that one's colour */
};

static struct choice choose_series(const struct sample_plot *plot)
{
	AUTO_FREE int64_t *weights = xcalloc(plot->count + 1, sizeof(*weights));
	AUTO_FREE bool *wanted = xcalloc(plot->count + 1, sizeof(*wanted));
	for (size_t i = 0; i < plot->count; i++) {
		double total_ns = 0;
		for (size_t at = 0; plot->count > MAX_SERIES && at < plot->series[i].count; at++)
			total_ns += fabs(plot->series[i].points[at].y) + 1;
		weights[i] = llround(fmin(total_ns, 0x1p62));
	}
	AUTO_FREE size_t *order = order_falling(weights, plot->count);
	for (size_t i = 0; i < MIN(plot->count, MAX_SERIES); i++)
		wanted[order[i]] = true;

	struct choice choice = { .bins = { INFINITY, 0, BINS } };
	for (size_t i = 0; i < plot->count; i++) {
		struct samples *samples = &plot->series[i];
		choice.left_out += samples->count && !wanted[i];
		if (!samples->count || !wanted[i])
			continue;
		choice.series[choice.count++] = samples;
		double low = choice.bins.low, high = choice.bins.high;
		for (size_t at = 0; at < samples->count; at++) {
			low = MIN(low, samples->points[at].y);
			high = MAX(high, samples->points[at].y);
		}
		choice.bins.low = low;
		choice.bins.high = high;
	}
	choice.by_side = choice.count == 1 ||
			 (choice.count == 2 && choice.series[0]->side != choice.series[1]->side);
	return choice;
}

/* A logarithmic axis could show no sample or threshold of 0. */
static struct plot_axis value_axis(const struct sample_plot *plot, struct plot_bins bins)
{
	double high = MAX(bins.high, (double)plot->threshold_ns);
	return (struct plot_axis){ plot->what, UNIT_NS,
				   .logarithmic = bins.low > 0 && plot->threshold_ns &&
						  high > WIDE_SPREAD * bins.low };
}

static struct plot *start_plot(const struct sample_plot *samples, enum sample_view view,
			       struct plot_bins bins, struct report *report)
{
	static const char *const endings[] = { "", ": share at or under", ": histogram" };
	AUTO_FREE char *title =
		xasprintf("%c%s%s%s%s", toupper(*samples->what), samples->what + 1,
			  *samples->subject ? " of " : "", samples->subject, endings[view]);
	struct plot_axis values = value_axis(samples, bins);
	if (view != PLOT_TIME)
		return report_plot(
			report, title, values,
			(struct plot_axis){ NULL, view == PLOT_CDF ? UNIT_PERCENT : UNIT_COUNT });
	values.from_zero = !values.logarithmic;
	return report_plot(report, title,
			   samples->by_frame ? (struct plot_axis){ "frame", UNIT_COUNT }
					     : (struct plot_axis){ "time", UNIT_NS },
			   values);
}

static void add_over_time(struct plot *plot, struct samples *samples)
{
	struct plot_series *series = plot_add_series(
		plot, samples->name, samples->side ? MARK_CROSS : MARK_PLUS, COLOR_AUTO);
	series->points = TAKE(samples->points);
	series->count = samples->count;
	samples->count = 0;
}

static void add_distribution(struct plot *plot, const struct samples *samples,
			     enum sample_view view, struct plot_bins bins)
{
	size_t count = samples->count;
	AUTO_FREE double *values = xcalloc(count, sizeof(*values));
	for (size_t i = 0; i < count; i++)
		values[i] = samples->points[i].y;
	if (view == PLOT_CDF)
		plot_add_cdf(plot, samples->name, values, count);
	else
		plot_add_histogram(plot, samples->name, values, count, bins);
}

void plot_add_threshold(struct plot *plot, int64_t threshold_ns, bool vertical)
{
	AUTO_FREE char *label = xasprintf("threshold %s", TIME_TEXT(threshold_ns));
	if (threshold_ns != NO_THRESHOLD)
		plot_add_rule(plot, (struct plot_rule){ label, vertical, (double)threshold_ns });
}

struct plot *sample_plot_add(struct sample_plot *samples, enum sample_view view,
			     struct report *report)
{
	struct choice choice = choose_series(samples);
	if (!choice.count)
		return NULL;
	struct plot *plot = start_plot(samples, view, choice.bins, report);
	for (size_t i = 0; i < choice.count; i++) {
		if (view == PLOT_TIME)
			add_over_time(plot, choice.series[i]);
		else
			add_distribution(plot, choice.series[i], view, choice.bins);
		if (choice.by_side)
			plot->series[i]->color = choice.series[i]->side ? COLOR_RED : COLOR_BLUE;
	}
	plot_add_threshold(plot, samples->threshold_ns, view != PLOT_TIME);
	if (choice.left_out)
		report_note(
			report,
			"Of %zu series, the %zu with most time are drawn; \"plot f=REGEX\" picks others.",
			choice.count + choice.left_out, choice.count);
	return plot;
}
