#include "measures/sched/vblanks.h"

#include "base/clock.h"

#include <math.h>

#define MAX_DISPLAYS 256
/* Between two vblanks of a slow display lie fewer than this of all the others. */
#define LOOK_BACK 64
/* With a variable refresh rate, a display may be this much faster than it has been. */
#define MAX_SPEEDUP 4
#define NONE SIZE_MAX

/* Vblanks of one display: first those whose numbers follow each other, then such streaks joined. */
struct streak {
	const struct gpu_event *first, *last;
	int64_t steps, steps_ns; /* how many intervals had no vblank missing, and their sum */
	bool repeats;		 /* its first number had just been seen */
	size_t display;
};

struct streaks {
	struct streak *items;
	size_t count;
};

static void streaks_deinit(struct streaks *streaks)
{
	free(streaks->items);
}

/* Meanwhile the "display" of a vblank is its streak. Of two that it may continue, it is the turn of
 * the one that has waited longer. */
static size_t add_to_streak(const struct vblanks *vblanks, struct streaks *streaks,
			    const struct gpu_event *event)
{
	bool repeats = false;
	for (size_t i = vblanks->count - MIN(vblanks->count, LOOK_BACK); i < vblanks->count; i++) {
		const struct vblank *earlier = &vblanks->items[i];
		struct streak *streak = &streaks->items[earlier->display];
		if (earlier->event->key != event->key)
			continue;
		repeats |= !vblank_advance(earlier->event, event);
		if (streak->last == earlier->event && vblank_advance(streak->last, event) == 1) {
			streak->steps++;
			streak->steps_ns += event->ns - streak->last->ns;
			streak->last = event;
			return earlier->display;
		}
	}
	*ARRAY_PUSH(streaks->items, streaks->count) =
		(struct streak){ event, event, .repeats = repeats };
	return streaks->count - 1;
}

/* How badly @next fits behind @series; infinite if it cannot. A counter stands still while its
 * display is off, so it may rise too slowly for the time that passed, but never too fast. */
static double misfit(const struct streak *series, const struct streak *next)
{
	double advance = vblank_advance(series->last, next->first);
	double passed_ns = (double)(next->first->ns - series->last->ns);
	if (series->first->key != next->first->key || advance < 0 || passed_ns < 0)
		return INFINITY;
	int64_t steps = series->steps + next->steps;
	double period_ns = steps ? (double)(series->steps_ns + next->steps_ns) / (double)steps : 0;
	double shortest_ns = fmax(period_ns / MAX_SPEEDUP, (double)NS_PER_S / VBLANK_MAX_HZ);
	if ((advance - 1) * shortest_ns > passed_ns)
		return INFINITY;
	return period_ns ? fabs(passed_ns / period_ns - advance) : advance;
}

/* @series has all that each display has had so far. */
static size_t find_display(struct vblanks *vblanks, struct streak *series,
			   const struct streak *streak)
{
	size_t best = NONE;
	double least = INFINITY;
	struct display added = { streak->first->key, 1 };
	for (size_t i = 0; i < vblanks->display_count; i++) {
		double badness = misfit(&series[i], streak);
		added.number += vblanks->displays[i].crtc == added.crtc;
		if (badness < least) {
			least = badness;
			best = i;
		}
	}
	if (best != NONE) {
		series[best].last = streak->last;
		series[best].steps += streak->steps;
		series[best].steps_ns += streak->steps_ns;
		return best;
	}
	if (vblanks->display_count == MAX_DISPLAYS)
		return NONE;
	series[vblanks->display_count] = *streak;
	*ARRAY_PUSH(vblanks->displays, vblanks->display_count) = added;
	return vblanks->display_count - 1;
}

struct vblanks vblanks_find(const struct sched_trace *trace)
{
	struct vblanks vblanks = { 0 };
	CLEANUP(streaks_deinit) struct streaks streaks = { 0 };
	const struct gpu_event *events = trace->gpu_events.data;
	for (size_t i = 0; i < trace->gpu_event_count; i++) {
		if (events[i].role != GPU_VBLANK)
			continue;
		struct vblank vblank = { &events[i],
					 add_to_streak(&vblanks, &streaks, &events[i]) };
		*ARRAY_PUSH(vblanks.items, vblanks.count) = vblank;
	}

	struct streak series[MAX_DISPLAYS];
	size_t kept = 0;
	for (size_t i = 0; i < vblanks.count; i++) {
		struct vblank vblank = vblanks.items[i];
		struct streak *streak = &streaks.items[vblank.display];
		/* A second interrupt for one vblank is no vblank. */
		if (streak->repeats && !streak->steps)
			continue;
		if (streak->first == vblank.event)
			streak->display = find_display(&vblanks, series, streak);
		if (streak->display == NONE)
			vblanks.strays++;
		else
			vblanks.items[kept++] = (struct vblank){ vblank.event, streak->display };
	}
	vblanks.count = kept;
	return vblanks;
}

void vblanks_deinit(struct vblanks *vblanks)
{
	free(vblanks->items);
	free(vblanks->displays);
}
