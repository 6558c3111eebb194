#include "measures/pipeline/loads.h"

#include "base/clock.h"

/* A gap of so many mean intervals is a pause, such as the one between preroll and playing. */
#define PAUSE_INTERVALS 20

static double per_second(double amount, int64_t span_ns)
{
	return span_ns > 0 ? amount * NS_PER_S / (double)span_ns : NAN;
}

/* Each reading counts since the one before. When the first began to count is not logged. */
static double counted_rate(const struct series *counted, struct window window)
{
	struct series part = series_within(counted, window);
	if (part.count < 2)
		return NAN;
	struct figures all = series_sums(&part, window);
	return per_second((double)(all.sum - part.readings[0].value), all.last_ns - all.first_ns);
}

struct traffic pad_traffic(const struct pad *pad, struct window window)
{
	struct traffic traffic = { NOT_SET, NOT_SET, NAN, NAN, NOT_SET, NOT_SET };
	if (series_exists(&pad->pushes)) {
		struct figures pushes = series_sums(&pad->pushes, window);
		int64_t buffers = sum_add(pushes.count, series_sums(&pad->list_extra, window).sum);
		bool from_start =
			pad->uncounted && window_has(window, pad->pushes.readings[0].at_ns);
		traffic.buffers = buffers + (from_start ? pad->uncounted : 0);
		traffic.bytes = pad->has_bytes ? pushes.sum : NOT_SET;
		if (pushes.count) {
			/* N pushes span N - 1 intervals. */
			double share = (double)(pushes.count - 1) / (double)pushes.count;
			int64_t span_ns = pushes.last_ns - pushes.first_ns;
			traffic.first_ns = pushes.first_ns;
			traffic.last_ns = pushes.last_ns;
			traffic.buffers_per_s = per_second((double)buffers * share, span_ns);
			if (pad->has_bytes)
				traffic.bits_per_s =
					per_second(8 * (double)pushes.sum * share, span_ns);
		}
	}
	if (isnan(traffic.buffers_per_s))
		traffic.buffers_per_s = counted_rate(&pad->counted_buffers, window);
	if (isnan(traffic.bits_per_s))
		traffic.bits_per_s = counted_rate(&pad->counted_bits, window);
	/* Buffers without bits are lists, which GstShark cannot measure. */
	if (pad->opaque_lists || (!pad->has_bytes && traffic.bits_per_s == 0))
		traffic.bits_per_s = NAN;
	if (pad->opaque_lists) {
		traffic.buffers = NOT_SET;
		traffic.buffers_per_s = NAN;
	}
	return traffic;
}

struct error *pad_intervals(const struct pad *pad, struct series *intervals)
{
	const struct series *pushes = &pad->pushes;
	if (pad->intervals.count || pushes->partial) {
		*intervals = series_borrow(&pad->intervals);
		return NULL;
	}
	for (size_t i = 1; i < pushes->count; i++)
		TRY(series_add(intervals, pushes->readings[i].at_ns,
			       pushes->readings[i].at_ns - pushes->readings[i - 1].at_ns));
	return NULL;
}

/*
 * A log reads the level only when a buffer has just left, so a full queue has room for one, and
 * each reading counts alike. The plugin reads it both ways, and each counts for as long as it held.
 */
struct fill pad_fill(const struct pad *pad, const struct view *view)
{
	struct series levels[LEVELS];
	for (int level = 0; level < LEVELS; level++)
		levels[level] = series_within(&pad->levels[level], view->window);
	const struct reading *buffers = levels[LEVEL_BUFFERS].readings;
	size_t count = levels[LEVEL_BUFFERS].count;
	double all = 0, full = 0, held = 0;
	for (size_t i = 0; i < count; i++) {
		double weight = 1;
		if (view->pipeline->origin == ORIGIN_PLUGIN)
			weight = i + 1 < count ? (double)(buffers[i + 1].at_ns - buffers[i].at_ns)
					       : 0;
		bool is_full = false;
		for (int level = 0; level < LEVELS && buffers[i].value > 0; level++) {
			int64_t now =
				levels[level].count == count ? levels[level].readings[i].value : 0;
			is_full |= pad->limits[level] &&
				   now + now / buffers[i].value >= pad->limits[level];
		}
		all += weight;
		full += is_full ? weight : 0;
		held += weight * (double)buffers[i].value;
	}
	if (all <= 0)
		return (struct fill){ NAN, NAN };
	return (struct fill){ held / all, pad->limits_unknown ? NAN : 100 * full / all };
}

struct stretch_of_time {
	int64_t first_ns, last_ns;
};
#define NO_TIME ((struct stretch_of_time){ SUM_LIMIT, -SUM_LIMIT })

static void widen(struct stretch_of_time *stretch, int64_t first_ns, int64_t last_ns)
{
	if (last_ns != NOT_SET)
		*stretch = (struct stretch_of_time){ MIN(stretch->first_ns, first_ns),
						     MAX(stretch->last_ns, last_ns) };
}

static double add_rate(double total, double more)
{
	return isnan(total) ? more : isnan(more) ? total : total + more;
}

static struct stretch_of_time add_traffic(struct load *load, struct window window)
{
	const struct element *element = load->element;
	struct stretch_of_time active = NO_TIME;
	double rate_in = NAN, rate_out = NAN;
	for (size_t i = 0; i < element->input_count; i++) {
		const struct pad_link *link = element->inputs[i];
		struct window linked = { MAX(window.first_ns, link->from_ns),
					 MIN(window.last_ns, link->until_ns) };
		struct traffic traffic = pad_traffic(link->from, linked);
		load->buffers_in = add_measured(load->buffers_in, traffic.buffers);
		load->bytes_in = add_measured(load->bytes_in, traffic.bytes);
		rate_in = add_rate(rate_in, traffic.buffers_per_s);
		widen(&active, traffic.first_ns, traffic.last_ns);
	}
	for (size_t i = 0; i < element->pad_count; i++) {
		struct traffic traffic = pad_traffic(element->pads[i], window);
		bool out = element->pads[i]->is_src;
		int64_t *buffers = out ? &load->buffers_out : &load->buffers_in;
		int64_t *bytes = out ? &load->bytes_out : &load->bytes_in;
		if (!out && *buffers != NOT_SET)
			continue;
		*buffers = add_measured(*buffers, traffic.buffers);
		*bytes = add_measured(*bytes, traffic.bytes);
		rate_out = out ? add_rate(rate_out, traffic.buffers_per_s) : rate_out;
		widen(&active, traffic.first_ns, traffic.last_ns);
	}
	load->buffers_per_s = element->role == ROLE_SINK ? rate_in : rate_out;
	return active;
}

static int64_t longest_pause(const struct series *calls)
{
	int64_t longest_ns = 0;
	for (size_t i = 1; i < calls->count; i++)
		longest_ns = MAX(longest_ns, calls->readings[i].at_ns - calls->readings[i].value -
						     calls->readings[i - 1].at_ns);
	if (calls->count <= PAUSE_INTERVALS)
		return 0;
	int64_t rest_ns =
		calls->readings[calls->count - 1].at_ns - calls->readings[0].at_ns - longest_ns;
	return longest_ns / PAUSE_INTERVALS > rest_ns / (int64_t)calls->count ? longest_ns : 0;
}

static int64_t sum_if_recorded(const struct series *series, struct window window)
{
	return series_exists(series) ? series_sums(series, window).sum : NOT_SET;
}

/* Workers that fill the machine wait for one another. So no less is left than their CPU time. */
static void add_want_of_cpu(struct load *load, struct window window)
{
	const struct element *element = load->element;
	if (load->active_ns <= 0 || !element->thread_cpu_wait)
		return;
	load->starved_ns = MIN(series_sums(&element->worker_cpu_wait, window).sum,
			       MAX(load->wall_ns - load->cpu_ns, 0));
	int64_t waited_ns =
		MAX(series_sums(element->thread_cpu_wait, load->active).sum, load->cpu_wait_ns);
	load->thread_cpu_wait_pct =
		fmin(100.0 * (double)sum_add(waited_ns, load->starved_ns) / (double)load->active_ns,
		     100);
}

static struct load load_of(const struct element *element, const struct view *view,
			   struct stretch_of_time *everywhere)
{
	struct window window = view->window;
	struct load load = { element, series_figures(&element->work, window), .busy_pct = NAN };
	load.buffers_in = load.buffers_out = load.bytes_in = load.bytes_out = NOT_SET;
	load.wall_ns = add_measured(series_exists(&element->work) ? load.calls.sum : NOT_SET,
				    sum_if_recorded(&element->side_work, window));
	load.cpu_ns = sum_if_recorded(&element->cpu, window);
	load.wait_ns = load.cpu_ns == NOT_SET ? NOT_SET : series_sums(&element->wait, window).sum;
	load.cpu_wait_ns = load.cpu_ns == NOT_SET || view->pipeline->is_version_1
				   ? NOT_SET
				   : series_sums(&element->cpu_wait, window).sum;
	load.worker_cpu_ns = sum_if_recorded(&element->worker_cpu, window);
	load.cpu_ns = add_measured(load.cpu_ns, load.worker_cpu_ns);
	for (int reason = 0; reason < DROP_REASONS; reason++)
		load.drops[reason] = series_sums(&element->drops[reason], window).sum;
	load.lost_packets = MAX(series_sums(&element->lost_packets, window).sum, 0);

	struct stretch_of_time active = add_traffic(&load, window);
	struct series calls = series_within(&element->work, window);
	if (calls.count)
		widen(&active, calls.readings[0].at_ns - calls.readings[0].value,
		      calls.readings[calls.count - 1].at_ns);
	if (active.first_ns > active.last_ns)
		return load;
	widen(everywhere, active.first_ns, active.last_ns);
	load.active = (struct window){ active.first_ns, active.last_ns, window.origin_ns };
	load.active_ns = active.last_ns - active.first_ns;
	if (!element->work.partial)
		load.active_ns -= longest_pause(&calls);
	if (load.active_ns > 0 && load.calls.count > 1)
		load.busy_pct = fmin(100.0 * (double)load.wall_ns / (double)load.active_ns, 100);
	add_want_of_cpu(&load, window);
	return load;
}

struct loads loads_of(const struct view *view)
{
	const struct pipeline *pipeline = view->pipeline;
	struct loads loads = { xcalloc(pipeline->element_count + 1, sizeof(*loads.items)),
			       pipeline->element_count, NOT_SET, NOT_SET };
	struct stretch_of_time everywhere = NO_TIME;
	for (size_t i = 0; i < loads.count; i++)
		loads.items[i] = load_of(pipeline->elements[i], view, &everywhere);
	loads.active_ns = MAX(everywhere.last_ns - everywhere.first_ns, 0);

	for (size_t i = 0; i < loads.count; i++) {
		const struct load *load = &loads.items[i];
		if (load->element->role == ROLE_BIN)
			continue;
		loads.measured += load->wall_ns != NOT_SET;
		loads.wall_ns = add_measured(loads.wall_ns, load->wall_ns);
		loads.cpu_ns = add_measured(loads.cpu_ns, load->cpu_ns);
		for (const struct element *bin = load->element->bin; bin; bin = bin->bin) {
			struct load *sum = &loads.items[bin->index];
			sum->wall_ns = add_measured(sum->wall_ns, load->wall_ns);
			sum->cpu_ns = add_measured(sum->cpu_ns, load->cpu_ns);
		}
	}
	return loads;
}

void loads_deinit(struct loads *loads)
{
	free(loads->items);
}

struct breakdown loads_breakdown(const struct loads *loads, bool cpu)
{
	struct breakdown breakdown = { "element", cpu ? "cpu" : "wall", .runs = 1 };
	for (size_t i = 0; i < loads->count; i++) {
		const struct load *load = &loads->items[i];
		int64_t total_ns = cpu ? load->cpu_ns : load->wall_ns;
		if (total_ns == NOT_SET || load->element->role == ROLE_QUEUE ||
		    load->element->role == ROLE_BIN)
			continue;
		struct name_total *name = breakdown_add(&breakdown, load->element->name);
		name->count = load->calls.count;
		name->total_ns = MIN(total_ns, SUM_LIMIT / (int64_t)loads->count);
	}
	return breakdown;
}

double slowest_output(const struct view *view, const struct loads *loads, const char **name)
{
	double slowest = NAN;
	for (size_t i = 0; i < loads->count; i++) {
		const struct load *load = &loads->items[i];
		if (load->element->role == ROLE_SINK && load->buffers_per_s > 0 &&
		    !(load->buffers_per_s >= slowest)) {
			slowest = load->buffers_per_s;
			*name = load->element->name;
		}
	}
	bool sinks_known = !isnan(slowest);
	for (size_t i = 0; i < view->pipeline->pad_count && !sinks_known; i++) {
		const struct pad *pad = view->pipeline->pads[i];
		double rate = pad_traffic(pad, view->window).buffers_per_s;
		if (pad->is_src && !pad->link && rate > 0 && !(rate >= slowest)) {
			slowest = rate;
			*name = pad->label;
		}
	}
	return slowest;
}

double gauge_mean(const struct gauge *gauge, struct window window)
{
	int64_t span = series_sums(&gauge->span, window).sum;
	if (span > 0)
		return 100.0 * (double)series_sums(&gauge->used, window).sum / (double)span;
	struct figures load = series_sums(&gauge->load, window);
	return figures_mean(&load) / MILLION;
}
