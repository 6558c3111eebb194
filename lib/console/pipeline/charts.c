#include "console/pipeline/charts.h"

#include "base/clock.h"
#include "base/interrupt.h"
#include "measures/pipeline/flow.h"

#define MAX_LINES 6
#define MAX_RATE_POINTS 200
#define LEAST_RATE_SPAN_NS (250 * NS_PER_MS)
#define FEWEST_RATE_POINTS 8
#define ALIKE 0.05    /* lines whose means and peaks are this close would hide each other */
#define WIDE_RANGE 50 /* a ratio of means beyond which the axis is logarithmic */

struct chart_line {
	const char *name;
	struct series series;
	double mean, peak;
	size_t order, alike;
};

struct lines {
	const struct view *view;
	struct chart_line *items;
	size_t count;
	struct arena names;
};

static void lines_deinit(struct lines *lines)
{
	for (size_t i = 0; i < lines->count; i++)
		series_deinit(&lines->items[i].series);
	free(lines->items);
	arena_deinit(&lines->names);
}

/* The series is the caller's to fill, until the next call. */
static struct series *new_line(struct lines *lines, const char *name)
{
	struct chart_line *line = ARRAY_PUSH(lines->items, lines->count);
	*line = (struct chart_line){ name, .order = lines->count };
	return &line->series;
}

static void add_line(struct lines *lines, const char *name, const struct series *series)
{
	*new_line(lines, name) = series_borrow(series);
}

/*
 * Millionths of @amounts a second, or of their number with @counting. A point is taken at a
 * reading and covers the time since the point before, so whole buffers leave no ripple.
 */
static struct error *add_rate(const struct lines *lines, const struct series *amounts,
			      const struct series *extra, bool counting, struct series *rate)
{
	struct window window = lines->view->window;
	struct series part = series_within(amounts, window);
	int64_t whole_ns = window.last_ns - window.first_ns;
	int64_t least_ns = MAX(MIN(LEAST_RATE_SPAN_NS, whole_ns / FEWEST_RATE_POINTS),
			       whole_ns / MAX_RATE_POINTS + 1);
	double sum = 0;
	for (size_t i = 1, start = 0; i < part.count; i++) {
		struct window since = { part.readings[start].at_ns + 1, part.readings[i].at_ns };
		sum += counting ? 1 : (double)part.readings[i].value;
		if (since.last_ns - since.first_ns < least_ns)
			continue;
		struct series more = extra ? series_within(extra, since) : (struct series){ 0 };
		sum += (double)series_sums(&more, since).sum;
		double per_s = sum * NS_PER_S / (double)(since.last_ns - since.first_ns + 1);
		TRY(series_add(rate, since.last_ns, llround(fmin(per_s * MILLION, SUM_LIMIT))));
		sum = 0;
		start = i;
	}
	return NULL;
}

/* What the tracer counted between its totals. */
static struct error *add_rate_of_totals(const struct lines *lines, const struct pad *pad,
					bool bytes, struct series *rate)
{
	CLEANUP(series_deinit) struct series counted = { 0 };
	const struct running_total *totals = pad->pushes.totals;
	for (size_t i = 0; i < pad->pushes.total_count; i++) {
		struct traffic traffic = pad_traffic(
			pad, (struct window){ i ? totals[i - 1].at_ns + 1 : 0, totals[i].at_ns });
		TRY(series_add(&counted, totals[i].at_ns, bytes ? traffic.bytes : traffic.buffers));
	}
	return add_rate(lines, &counted, NULL, false, rate);
}

static struct error *pad_rate(struct lines *lines, const struct pad *pad)
{
	struct series *rate = new_line(lines, pad->label);
	if (pad->opaque_lists)
		return NULL;
	if (pad->pushes.partial)
		return add_rate_of_totals(lines, pad, false, rate);
	return pad->pushes.count ? add_rate(lines, &pad->pushes, &pad->list_extra, true, rate)
				 : add_rate(lines, &pad->counted_buffers, NULL, false, rate);
}

static struct error *pad_data_rate(struct lines *lines, const struct pad *pad)
{
	struct series *rate = new_line(lines, pad->label);
	if (isnan(pad_traffic(pad, lines->view->window).bits_per_s))
		return NULL;
	if (pad->pushes.partial)
		TRY(add_rate_of_totals(lines, pad, true, rate));
	else
		TRY(add_rate(lines, pad->has_bytes ? &pad->pushes : &pad->counted_bits, NULL, false,
			     rate));
	for (size_t i = 0; i < rate->count; i++)
		rate->readings[i].value /= pad->has_bytes ? MILLION / 8 : MILLION;
	return NULL;
}

static struct error *pad_gaps(struct lines *lines, const struct pad *pad)
{
	return pad_intervals(pad, new_line(lines, pad->label));
}

static struct error *pad_sizes(struct lines *lines, const struct pad *pad)
{
	if (pad->has_bytes)
		add_line(lines, pad->label, &pad->pushes);
	return NULL;
}

static const char *queue_name(const struct pad *pad)
{
	return strcmp(pad->name, "src") ? pad->label : pad->element->name;
}

static struct error *pad_levels(struct lines *lines, const struct pad *pad)
{
	add_line(lines, queue_name(pad), &pad->levels[LEVEL_BUFFERS]);
	return NULL;
}

static struct error *pad_wait(struct lines *lines, const struct pad *pad)
{
	if (pad->element->role == ROLE_QUEUE)
		add_line(lines, queue_name(pad), &pad->held);
	return NULL;
}

static struct error *element_times(struct lines *lines)
{
	for (size_t i = 0; i < lines->view->pipeline->element_count; i++) {
		const struct element *element = lines->view->pipeline->elements[i];
		add_line(lines, element->name, &element->work);
	}
	return NULL;
}

static struct error *element_drops(struct lines *lines)
{
	for (size_t i = 0; i < lines->view->pipeline->element_count; i++) {
		const struct element *element = lines->view->pipeline->elements[i];
		for (int reason = 0; reason < DROP_REASONS; reason++) {
			struct series drops =
				series_within(&element->drops[reason], lines->view->window);
			struct series *so_far = new_line(lines, element->name);
			int64_t sum = 0;
			for (size_t each = 0; each < drops.count; each++) {
				sum = sum_add(sum, drops.readings[each].value);
				TRY(series_add(so_far, drops.readings[each].at_ns, sum));
			}
		}
	}
	return NULL;
}

static struct error *latencies(struct lines *lines)
{
	for (size_t i = 0; i < lines->view->pipeline->route_count; i++) {
		const struct latency_route *route = lines->view->pipeline->routes[i];
		add_line(lines,
			 arena_printf(&lines->names, "%s to %s", route->origin->element->name,
				      route->sink->name),
			 &route->latency);
	}
	return NULL;
}

static struct error *thread_loads(struct lines *lines)
{
	const struct pipeline *pipeline = lines->view->pipeline;
	for (size_t i = 0; i < pipeline->thread_count; i++)
		add_line(lines, pipeline->threads[i]->name, &pipeline->threads[i]->load);
	return NULL;
}

static struct error *cpu_loads(struct lines *lines)
{
	const struct pipeline *pipeline = lines->view->pipeline;
	for (size_t i = 0; i < pipeline->cpu_count; i++)
		add_line(lines, pipeline->cpus[i]->name, &pipeline->cpus[i]->load);
	return NULL;
}

static struct error *memory(struct lines *lines)
{
	add_line(lines, "resident", &lines->view->pipeline->resident_bytes);
	return NULL;
}

/* Each label at the pad where it is first seen. */
static struct error *detection_rates(struct lines *lines)
{
	const struct pipeline *pipeline = lines->view->pipeline;
	const struct detection_row *rows = pipeline->detections.data;
	AUTO_FREE const struct detection_row **first =
		xcalloc(pipeline->labels.count + 1, sizeof(*first));
	for (uint32_t label = 0; label < pipeline->labels.count; label++)
		new_line(lines, names_text(&pipeline->labels, label));
	for (const struct detection_row *row = rows; row < rows + pipeline->detection_count;
	     row++) {
		first[row->label] = first[row->label] ? first[row->label] : row;
		if (row->pad == first[row->label]->pad)
			TRY(series_add(&lines->items[row->label].series, row->at_ns, 1));
	}
	for (size_t i = 0; i < lines->count; i++) {
		CLEANUP(series_deinit) struct series seen = lines->items[i].series;
		series_sort(&seen);
		lines->items[i].series = (struct series){ 0 };
		TRY(add_rate(lines, &seen, NULL, true, &lines->items[i].series));
	}
	return NULL;
}

static const struct chart {
	enum chart_group group;
	const char *title;
	enum unit unit;
	int64_t divisor;
	struct error *(*find)(struct lines *lines);
	struct error *(*find_at_pad)(struct lines *lines, const struct pad *pad);
	bool merges;	  /* most series repeat another */
	bool low_matters; /* so the lowest are shown */
} charts[] = {
	{ CHARTS_ELEMENTS, "Processing time", UNIT_NS, 1, element_times },
	{ CHARTS_ELEMENTS, "Buffers dropped so far", UNIT_COUNT, 1, element_drops },
	{ CHARTS_LATENCY, "Latency from source to sink", UNIT_NS, 1, latencies },
	{ CHARTS_QUEUES, "Buffers in the queue", UNIT_COUNT, 1, NULL, pad_levels },
	{ CHARTS_QUEUES, "Wait in the queue", UNIT_NS, 1, NULL, pad_wait },
	{ CHARTS_PADS, "Buffers a second", UNIT_NUMBER, MILLION, NULL, pad_rate, true, true },
	{ CHARTS_PADS, "Mbit a second", UNIT_NUMBER, MILLION, NULL, pad_data_rate, true },
	{ CHARTS_PADS, "Interval between buffers", UNIT_NS, 1, NULL, pad_gaps, true },
	{ CHARTS_PADS, "Size of a buffer or list", UNIT_BYTES, 1, NULL, pad_sizes, true },
	{ CHARTS_MACHINE, "Load of each thread", UNIT_PERCENT, MILLION, thread_loads },
	{ CHARTS_MACHINE, "Load of each CPU", UNIT_PERCENT, MILLION, cpu_loads },
	{ CHARTS_MACHINE, "Memory of the process", UNIT_BYTES, 1, memory },
	{ CHARTS_DETECTIONS, "Objects a second", UNIT_NUMBER, MILLION, detection_rates },
};

static struct error *find_lines(const struct chart *chart, struct lines *lines)
{
	if (chart->find)
		return chart->find(lines);
	AUTO_FREE const struct element **order = elements_in_flow_order(lines->view->pipeline);
	for (const struct element **element = order; *element; element++) {
		for (size_t i = 0; i < (*element)->pad_count; i++)
			TRY(chart->find_at_pad(lines, (*element)->pads[i]));
	}
	return NULL;
}

static bool are_alike(double a, double b, double share)
{
	return fabs(a - b) <= share * fmax(fabs(a), fabs(b));
}

static int by_mean(const void *a, const void *b)
{
	const struct chart_line *left = *(struct chart_line *const *)a,
				*right = *(struct chart_line *const *)b;
	if (left->mean != right->mean)
		return left->mean < right->mean ? 1 : -1;
	return (left->order > right->order) - (left->order < right->order);
}

/* Returns how many are worth drawing; @chosen has them from the highest down. */
static size_t choose_lines(const struct chart *chart, struct lines *lines,
			   struct chart_line **chosen)
{
	size_t count = 0;
	for (struct chart_line *line = lines->items; line < lines->items + lines->count; line++) {
		struct figures figures = series_sums(&line->series, lines->view->window);
		line->mean = figures_mean(&figures);
		line->peak = (double)figures.max;
		size_t same = chart->merges ? 0 : count;
		while (same < count && !(are_alike(chosen[same]->mean, line->mean, ALIKE) &&
					 are_alike(chosen[same]->peak, line->peak, 6 * ALIKE)))
			same++;
		if (same < count)
			chosen[same]->alike++;
		else if (figures.count)
			chosen[count++] = line;
	}
	qsort(chosen, count, sizeof(*chosen), by_mean);
	return count;
}

static void draw(const struct chart *chart, const struct chart_line *line, struct window window,
		 struct plot *plot)
{
	struct series part = series_within(&line->series, window);
	AUTO_FREE char *name = line->alike
				       ? xasprintf("%s (and %zu alike)", line->name, line->alike)
				       : xstrdup(line->name);
	enum plot_mark mark = part.count == 1		  ? MARK_DOT
			      : chart->unit == UNIT_COUNT ? MARK_STEP
							  : MARK_LINE;
	struct plot_series *series = plot_add_series(plot, name, mark, COLOR_AUTO);
	for (size_t i = 0; i < part.count; i++)
		plot_add_point(series, (double)(part.readings[i].at_ns - window.origin_ns),
			       (double)part.readings[i].value / (double)chart->divisor);
}

static struct error *add_chart(const struct chart *chart, const struct view *view,
			       struct report *report)
{
	CLEANUP(lines_deinit) struct lines lines = { view };
	TRY(find_lines(chart, &lines));
	AUTO_FREE struct chart_line **chosen = xcalloc(lines.count + 1, sizeof(*chosen));
	size_t count = choose_lines(chart, &lines, chosen), shown = MIN(count, MAX_LINES);
	if (!count)
		return NULL;
	struct chart_line **first = chart->low_matters ? chosen + count - shown : chosen;
	STRBUF(title);
	strbuf_adds(&title, chart->title);
	if (shown < count)
		strbuf_addf(&title, ": the %zu %s of %zu", shown,
			    chart->low_matters ? "lowest" : "highest", count);
	double lowest = first[shown - 1]->mean;
	bool logarithmic = chart->unit != UNIT_COUNT && chart->unit != UNIT_PERCENT && lowest > 0 &&
			   first[0]->mean > WIDE_RANGE * lowest;
	struct plot *plot =
		report_plot(report, title.data, (struct plot_axis){ "time", UNIT_NS },
			    (struct plot_axis){ NULL, chart->unit, !logarithmic, logarithmic });
	for (size_t i = 0; i < shown; i++)
		draw(chart, first[i], view->window, plot);
	return interrupt_check();
}

struct error *pipeline_charts_add(const struct view *view, enum chart_group group,
				  struct report *report)
{
	for (size_t i = 0; i < ARRAY_SIZE(charts); i++) {
		if (charts[i].group == group)
			TRY(add_chart(&charts[i], view, report));
	}
	return NULL;
}
