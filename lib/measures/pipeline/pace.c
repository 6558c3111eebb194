#include "measures/pipeline/pace.h"

#include "base/clock.h"
#include "measures/pipeline/flow.h"

#define BUSY_PCT 80
#define HALF_BUSY_PCT 50
#define LEAST_RUN_SHARE 0.5
#define LEAST_WAIT_SHARE 0.03 /* of what waits for its time */
#define LEAST_DROP_SHARE 0.01
#define LEAST_GROWTH 0.02 /* of a backlog, in seconds a second */
#define EXACT_RATE_SHARE 0.99
#define KEPT_RATE_SHARE 0.9
#define SHORT_RATE_SHARE 0.75
#define LEAST_BUFFERS 6
#define LEAST_UNTAKEN 4

bool ran_throughout(const struct loads *loads, const struct load *load)
{
	return (double)load->active_ns >= LEAST_RUN_SHARE * (double)loads->active_ns;
}

/* At the start it may have waited for something else, or had a queue to fill. */
static bool waits_to_the_end(const struct load *load)
{
	int64_t half_ns = (load->active.last_ns - load->active.first_ns) / 2;
	struct window later = { load->active.last_ns - half_ns, load->active.last_ns };
	int64_t wait_ns = series_sums(&load->element->wait, later).sum;
	/* Totals alone may be too far apart for half of a short run. */
	if (load->element->wait.partial && !wait_ns)
		wait_ns = load->wait_ns / 2;
	return half_ns > 0 && (double)wait_ns >= LEAST_WAIT_SHARE * (double)half_ns;
}

/* Compares the first third of its buffers with the last, so that one stall changes nothing. */
static bool backlog_grows(const struct pad *pad, struct window window)
{
	struct series held = series_within(&pad->held, window);
	if (held.count < LEAST_BUFFERS)
		return false;
	size_t third = held.count / 3;
	struct series early = { held.readings, third };
	struct series late = { held.readings + held.count - third, third };
	double growth_ns =
		(double)(series_figures(&late, window).p50 - series_figures(&early, window).p50);
	size_t middle = third / 2;
	double apart_ns = (double)(late.readings[middle].at_ns - early.readings[middle].at_ns);
	double interval_ns = apart_ns / (double)(held.count - third);
	return growth_ns > LEAST_GROWTH * apart_ns && growth_ns > interval_ns;
}

static bool drops_many(const struct load *load, enum drop_reason reason)
{
	return load->drops[reason] &&
	       (double)load->drops[reason] >=
		       LEAST_DROP_SHARE * (double)MAX(load->buffers_in, load->buffers_out);
}

static bool piles_up(const struct view *view, const struct load *load)
{
	const struct element *element = load->element;
	for (size_t i = 0; element->role == ROLE_QUEUE && i < element->pad_count; i++) {
		if (backlog_grows(element->pads[i], view->window))
			return true;
	}
	return drops_many(load, DROP_FULL);
}

/* The pad of a source that delivers less than @share of the frames that it should, or NULL. */
static const struct pad *pad_below_rate(const struct view *view, const struct element *source,
					double share)
{
	for (size_t i = 0; i < source->pad_count; i++) {
		const struct pad *pad = source->pads[i];
		double least_per_s = share * pad->frames_per_s;
		if (!(pad_traffic(pad, view->window).buffers_per_s < least_per_s))
			continue;
		/* A pause lowers the mean, but not the median. */
		struct figures intervals = series_figures(&pad->intervals, view->window);
		if (intervals.samples >= LEAST_BUFFERS &&
		    (double)intervals.p50 * least_per_s > NS_PER_S)
			return pad;
	}
	return NULL;
}

/* An element that needs nearly all of each frame's time leaves its source no rest, and yet keeps
 * up. */
static bool keeps_its_rate(const struct view *view, const struct element *source)
{
	for (size_t i = 0; i < source->pad_count; i++) {
		const struct pad *pad = source->pads[i];
		double least_per_s = EXACT_RATE_SHARE * pad->frames_per_s;
		struct figures intervals = series_figures(&pad->intervals, view->window);
		if (least_per_s > 0 && intervals.samples >= LEAST_BUFFERS &&
		    (double)intervals.p50 * least_per_s <= NS_PER_S &&
		    fabs(pad_traffic(pad, view->window).buffers_per_s / pad->frames_per_s - 1) <=
			    1 - EXACT_RATE_SHARE)
			return true;
	}
	return false;
}

struct pace pace_of(const struct view *view, const struct loads *loads, const struct load *load)
{
	AUTO_FREE bool *before = elements_reached(view->pipeline, load->element, false, false);
	AUTO_FREE bool *after = elements_reached(view->pipeline, load->element, true, false);
	const struct element *source = NULL, *clock = NULL;
	bool overflows = false, source_is_behind = false, clock_is_kept = false;
	for (size_t i = 0; i < loads->count; i++) {
		const struct load *other = &loads->items[i];
		const struct element *element = other->element;
		if ((!before[i] && !after[i]) || !other->active_ns)
			continue;
		overflows |= drops_many(other, DROP_LATE) || (before[i] && piles_up(view, other));
		bool waits = (element->live || element->receives || element->synced) &&
			     waits_to_the_end(other);
		if (before[i] &&
		    (element->live || ((element->receives || element->synced) && waits))) {
			source = source ? source : element;
			source_is_behind |= (!waits && !keeps_its_rate(view, element)) ||
					    pad_below_rate(view, element, KEPT_RATE_SHARE);
		} else if (after[i] && element->synced) {
			clock = clock ? clock : element;
			clock_is_kept |= waits;
		}
	}
	if (source)
		return (struct pace){ source, overflows || source_is_behind };
	return (struct pace){ clock, clock && (overflows || !clock_is_kept) };
}

static double own_work_ns(const struct load *load)
{
	return (double)(load->wall_ns - load->starved_ns);
}

/* Its longest call may be its start, and proves nothing. */
static double longest_call_ns(const struct load *load)
{
	return load->wall_ns > 0
		       ? (double)load->calls.max * own_work_ns(load) / (double)load->wall_ns
		       : 0;
}

double saturation_pct(const struct load *load)
{
	double had_ns = (double)load->active_ns * (1 - load->thread_cpu_wait_pct / 100);
	double rest_ns = had_ns - longest_call_ns(load);
	return rest_ns > 0 ? 100 * (own_work_ns(load) - longest_call_ns(load)) / rest_ns : 0;
}

/* How busy it would be at the frame rate of its caps; 0 if they have none. */
static double demand_pct(const struct load *load)
{
	const struct element *element = load->element;
	const struct pad *pad = element->input_count == 1 ? element->inputs[0]->from : NULL;
	int64_t buffers = pad ? load->buffers_in : load->buffers_out;
	for (size_t i = 0; !pad && i < element->pad_count; i++)
		pad = element->pads[i]->is_src ? element->pads[i] : NULL;
	if (!pad || buffers < 2)
		return 0;
	double each_ns = (own_work_ns(load) - longest_call_ns(load)) / (double)(buffers - 1);
	return 100 * each_ns * pad->frames_per_s / NS_PER_S;
}

bool limits_throughput(const struct view *view, const struct loads *loads, const struct load *load)
{
	double saturation = saturation_pct(load);
	if (!ran_throughout(loads, load) || saturation < HALF_BUSY_PCT)
		return false;
	struct pace pace = pace_of(view, loads, load);
	if (!pace.set_by)
		return saturation >= BUSY_PCT;
	/* It may be behind only for want of a CPU. And a camera with few buffers skips frames, so
	 * that an element which is too slow for it has time to rest. */
	double demand = demand_pct(load),
	       busy_pct = 100 * own_work_ns(load) / (double)load->active_ns;
	return pace.is_missed &&
	       (demand >= 100 || (saturation >= BUSY_PCT && fmax(demand, busy_pct) >= BUSY_PCT));
}

const struct pad *source_falls_short(const struct view *view, const struct load *source)
{
	const struct element *element = source->element;
	if (element->role != ROLE_SOURCE || !(element->live || element->receives) ||
	    source->wait_ns + source->wall_ns < source->active_ns / 2)
		return NULL;
	return pad_below_rate(view, element, SHORT_RATE_SHARE);
}

struct consumption consumption_of(const struct load *appsink)
{
	struct series taken = series_within(&appsink->element->taken, appsink->active);
	struct consumption result = { appsink->buffers_in, (int64_t)taken.count, 0, NAN, NAN };
	if (appsink->element->takes_unseen || taken.count < 2 || result.offered < 2)
		return result;
	for (size_t i = 0; i < appsink->element->pad_count; i++) {
		struct series levels = series_within(
			&appsink->element->pads[i]->levels[LEVEL_BUFFERS], appsink->active);
		result.left = levels.count ? levels.readings[levels.count - 1].value : result.left;
	}
	struct figures takes = series_figures(&taken, appsink->active);
	result.take_interval_ns =
		(double)(takes.last_ns - takes.first_ns) / (double)(takes.count - 1);
	result.offer_interval_ns = (double)appsink->active_ns / (double)(result.offered - 1);
	/* Most buffers must have had to wait: one stall of the application proves nothing. */
	int64_t untaken = result.left + appsink->drops[DROP_FULL];
	result.falls_behind =
		untaken >= LEAST_UNTAKEN &&
		(double)untaken >= (1 - KEPT_RATE_SHARE) * (double)(untaken + result.taken) &&
		(double)takes.p50 >= result.offer_interval_ns / 8;
	return result;
}
