/*
 * The vblanks of a kernel trace, by display. The event names a CRTC but no device, so the CRTCs of
 * two devices look alike. They are told apart by their counters, each of which rises with time.
 */
#pragma once

#include "model/gpu_event.h"
#include "model/sched.h"

/* No screen is faster. */
#define VBLANK_MAX_HZ 2000

struct display {
	uint64_t crtc;
	unsigned number; /* among those with that CRTC, from 1 */
};

struct vblanks {
	struct vblank {
		const struct gpu_event *event;
		size_t display;
	} * items; /* in the order of time */
	size_t count;
	struct display *displays; /* in the order of their first vblanks */
	size_t display_count;
	size_t strays; /* events that are left out, as they would make more displays than there can
			  be */
};
struct vblanks vblanks_find(const struct sched_trace *trace);
void vblanks_deinit(struct vblanks *vblanks);

/* By how much the counter rose, across its wrap. */
static inline int32_t vblank_advance(const struct gpu_event *from, const struct gpu_event *to)
{
	return (int32_t)(to->subkey - from->subkey);
}
