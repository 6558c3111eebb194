#include "measures/frames/frame_stats.h"

#include "base/clock.h"
#include "measures/gl/call_totals.h"
#include "measures/summarise.h"
#include "stats/order.h"
#include "stats/percentile.h"

#include <string.h>

/* No time before *@settled exceeds one after it, so each rising selection can start there. */
static int64_t next_percentile(int64_t *times, size_t count, size_t *settled, double percent)
{
	struct percentile_rank rank = percentile_rank(count, percent);
	size_t from = *settled;
	*settled = rank.index;
	rank.index -= from;
	return percentile_select_rank(times + from, count - from, rank);
}

static double low_fps(int64_t *times, size_t count, size_t settled, size_t one_in)
{
	size_t slow = (count + one_in - 1) / one_in;
	select_nth(times + settled, count - settled, count - slow - settled);
	double sum_ns = 0;
	for (size_t i = count - slow; i < count; i++)
		sum_ns += (double)times[i];
	return (double)slow * NS_PER_S / sum_ns;
}

static void rank_times(int64_t *times, struct frame_stats *stats)
{
	size_t settled = 0;
	stats->p50_ns = next_percentile(times, stats->timed, &settled, 50);
	stats->p95_ns = next_percentile(times, stats->timed, &settled, 95);
	stats->p99_ns = next_percentile(times, stats->timed, &settled, 99);
	stats->low_1_fps = low_fps(times, stats->timed, settled, 100);
	stats->low_01_fps = low_fps(times, stats->timed, settled, 1000);
}

struct frame_stats frame_stats_of(const struct frames *frames)
{
	struct frame_stats stats = { 0 };
	AUTO_FREE int64_t *times = xcalloc(frames->count + 1, sizeof(*times));
	size_t waiting = 0;
	for (size_t i = 0; i < frames->count - frames->ends_partial; i++) {
		const struct frame *frame = &frames->items[i];
		if (frame->sum_ns[CPU] != UNMEASURED && frame->sum_ns[GPU] != UNMEASURED &&
		    (frame->sum_ns[CPU] || frame->sum_ns[GPU]))
			stats.bound[frame->sum_ns[GPU] > frame->sum_ns[CPU] ? GPU : CPU]++;
		if (frame->time_ns == UNMEASURED) {
			waiting += frame_clock_is_span(frames->clock);
			continue;
		}
		stats.untimed = waiting;
		times[stats.timed++] = frame->time_ns;
		if (__builtin_add_overflow(stats.total_ns, frame->time_ns, &stats.total_ns))
			return (struct frame_stats){ 0 };
		if (frame->time_ns > stats.max_ns) {
			stats.max_ns = frame->time_ns;
			stats.slowest = frames->first + i;
		}
	}
	if (!stats.timed)
		return stats;
	stats.fps = (double)(stats.timed + stats.untimed) * NS_PER_S / (double)stats.total_ns;
	rank_times(times, &stats);
	return stats;
}

static void add_metrics(const struct frame_stats *stats, struct run_summary *run)
{
	run_summary_add_time(run, "frame_p50_ns", stats->p50_ns);
	run_summary_add_time(run, "frame_p99_ns", stats->p99_ns);
}

void frame_times_summarise(int64_t *times, size_t count, struct run_summary *run)
{
	struct frame_stats stats = { .timed = count };
	if (!count)
		return;
	rank_times(times, &stats);
	add_metrics(&stats, run);
}

void frames_summarise(const struct view *view, struct summary *summary)
{
	FRAMES(frames, view);
	struct frame_stats stats = frame_stats_of(&frames);
	const struct frame_log *log = view->frame_log;
	for (size_t i = 0; i < log->trait_count; i++)
		run_summary_add_trait(
			summary->runs,
			(struct trait){ log->traits[i].name,
					arena_strdup(&summary->arena, log->traits[i].value) });
	summary->runs->logged_frames =
		log->stated.frames ? log->stated.frames : (int64_t)stats.timed;
	if (stats.timed || log->stated.frames)
		run_summary_add_metric(
			summary->runs,
			(struct metric){ "fps", "fps", true,
					 log->stated.frames ? log->stated.fps : stats.fps });
	if (!stats.timed)
		return;
	run_summary_add_metric(summary->runs,
			       (struct metric){ "low_1pct_fps", "fps", true, stats.low_1_fps });
	add_metrics(&stats, summary->runs);
}

/* Whether the median of @window is below @limit_ns. If so, gives it, and a frame that has it. */
static bool median_is_below(const int64_t *window, size_t count, double limit_ns,
			    int64_t *median_ns, size_t *index)
{
	/* Counting is much cheaper than selecting, and rules out nearly every frame. */
	int64_t whole_limit_ns = (int64_t)ceil(MIN(limit_ns, 0x1p62));
	size_t below = 0;
	for (size_t i = 0; i < count; i++)
		below += window[i] < whole_limit_ns;
	if (2 * below < count)
		return false;
	int64_t copy[HITCH_WINDOW];
	memcpy(copy, window, count * sizeof(*copy));
	*median_ns = percentile_select(copy, count, 50);
	for (*index = 0; window[*index] != copy[(count - 1) / 2];)
		++*index;
	return (double)*median_ns < limit_ns;
}

static void sort_hitches(struct hitches *hitches)
{
	AUTO_FREE struct hitch *found = hitches->items;
	AUTO_FREE int64_t *lost_ns = xcalloc(hitches->count + 1, sizeof(*lost_ns));
	for (size_t i = 0; i < hitches->count; i++)
		lost_ns[i] = found[i].time_ns - found[i].typical_ns;
	AUTO_FREE size_t *order = order_falling(lost_ns, hitches->count);
	hitches->items = xcalloc(hitches->count + 1, sizeof(*found));
	for (size_t i = 0; i < hitches->count; i++)
		hitches->items[i] = found[order[i]];
}

static int64_t *least_of_blocks(const int64_t *times, size_t count)
{
	int64_t *least = xcalloc(count / HITCH_WINDOW + 1, sizeof(*least));
	for (size_t start = 0; start < count; start += HITCH_WINDOW) {
		int64_t least_ns = INT64_MAX;
		for (size_t i = start; i < MIN(start + HITCH_WINDOW, count); i++)
			least_ns = MIN(least_ns, times[i]);
		least[start / HITCH_WINDOW] = least_ns;
	}
	return least;
}

struct hitches hitches_of(const struct frames *frames, double factor)
{
	AUTO_FREE int64_t *times = xcalloc(frames->count + 1, sizeof(*times));
	AUTO_FREE size_t *numbers = xcalloc(frames->count + 1, sizeof(*numbers));
	size_t count = 0;
	for (size_t i = 0; i < frames->count; i++) {
		times[count] = frames->items[i].time_ns;
		numbers[count] = frames->first + i;
		count += times[count] != UNMEASURED;
	}
	struct hitches hitches = { 0 };
	size_t width = MIN(count, HITCH_WINDOW);
	/* A window lies within two blocks of its width. Its median is no less than their least. */
	AUTO_FREE int64_t *least = least_of_blocks(times, count);
	for (size_t i = 0; i < count; i++) {
		size_t start = MIN(i - MIN(i, width / 2), count - width), typical;
		int64_t median_ns, floor_ns = MIN(least[start / HITCH_WINDOW],
						  least[(start + width - 1) / HITCH_WINDOW]);
		double limit_ns = (double)times[i] / factor;
		if ((double)floor_ns < limit_ns &&
		    median_is_below(times + start, width, limit_ns, &median_ns, &typical))
			*ARRAY_PUSH(hitches.items, hitches.count) =
				(struct hitch){ numbers[i], numbers[start + typical], times[i],
						median_ns };
	}
	sort_hitches(&hitches);
	return hitches;
}

void hitches_deinit(struct hitches *hitches)
{
	free(hitches->items);
}

/* Keeps @causes sorted, and returns their new count. */
static size_t offer_cause(struct hitch_cause *causes, size_t count, struct hitch_cause cause,
			  const struct hitch *hitch)
{
	if (cause.excess_ns <= (hitch->time_ns - hitch->typical_ns) / 10)
		return count;
	size_t at = count;
	for (; at && causes[at - 1].excess_ns < cause.excess_ns; at--) {
		if (at < MAX_HITCH_CAUSES)
			causes[at] = causes[at - 1];
	}
	if (at < MAX_HITCH_CAUSES)
		causes[at] = cause;
	return MIN(count + 1, MAX_HITCH_CAUSES);
}

static int64_t outside_calls_ns(const struct frames *frames, size_t number,
				const struct call_totals *totals, enum clock clock)
{
	int64_t time_ns = frames->items[number - frames->first].time_ns;
	int64_t calls_ns = MAX(totals->all.clocks[clock].total_ns, 0);
	return MAX(time_ns - calls_ns, 0);
}

size_t hitch_causes(const struct view *view, const struct frames *frames, const struct hitch *hitch,
		    enum clock clock, struct hitch_cause causes[MAX_HITCH_CAUSES])
{
	if (!view->profile || !profile_has_clock(view->profile, clock))
		return 0;
	struct view slow_view = view_of_frames(view, hitch->frame, hitch->frame + 1);
	struct view usual_view =
		view_of_frames(view, hitch->typical_frame, hitch->typical_frame + 1);
	CALL_TOTALS(slow, &slow_view);
	CALL_TOTALS(usual, &usual_view);
	size_t count = 0;
	for (uint32_t id = 0; id < slow.count; id++) {
		int64_t total_ns = slow.calls[id].clocks[clock].total_ns;
		struct hitch_cause cause = { names_text(slow.names, id), slow.calls[id].count,
					     total_ns,
					     total_ns - usual.calls[id].clocks[clock].total_ns };
		count = offer_cause(causes, count, cause, hitch);
	}
	struct hitch_cause outside = { .total_ns = outside_calls_ns(frames, hitch->frame, &slow,
								    clock) };
	outside.excess_ns =
		outside.total_ns - outside_calls_ns(frames, hitch->typical_frame, &usual, clock);
	return offer_cause(causes, count, outside, hitch);
}
