/*
 * What is known of each element and real pad. The state hangs on GStreamer's object, is made when
 * that is first seen at work, and is counted apart, so it keeps no object alive.
 *
 * Hooks run under locks of GStreamer's that we cannot know. So nothing here or in what builds on it
 * calls GStreamer while it holds a lock of its own.
 */
#pragma once

#include "onboard/gst-plugin/output.h"

#include <stdatomic.h>

typedef _Atomic int64_t counter;

static inline int64_t counter_get(const counter *value)
{
	return atomic_load_explicit(value, memory_order_relaxed);
}

static inline void counter_set(counter *value, int64_t to)
{
	atomic_store_explicit(value, to, memory_order_relaxed);
}

/* Returns the sum. */
static inline int64_t counter_add(counter *value, int64_t more)
{
	return atomic_fetch_add_explicit(value, more, memory_order_relaxed) + more;
}

#define NOT_PLAYING INT64_MAX

/* A look at some counters, to tell later what was added. */
struct live_reading {
	int64_t time_ns, count, wall_ns, cpu_ns;
};

struct traced_element {
	uint32_t id, bin_id;
	char *name;
	const char *factory;
	GWeakRef object;
	unsigned tracers; /* those that its name lets through */
	enum gstrec_element_kind kind;
	bool is_fifo;	     /* a queue that keeps the order */
	bool mixes;	     /* with several inputs, an output draws on all of them */
	bool numbers_frames; /* for numerator */
	bool converts_rate;

	atomic_uint flags;	 /* enum gstrec_element_flag */
	atomic_int inlets;	 /* sink pads that are in use */
	atomic_bool is_fed;	 /* it has been pushed to */
	atomic_bool is_threaded; /* it is fed in one thread, and pushes from another */
	counter playing_ns;	 /* since when */
	counter calls, wall_ns, cpu_ns, wait_ns, max_ns, dropped;
	counter own_dropped; /* the element's own count, when last asked */

	GMutex lock;
	GQueue inputs; /* lineage.c's, under the lock */

	GList node;
	struct live_reading shown; /* periodic.c's */
};

struct traced_pad {
	uint32_t id;
	struct traced_element *element;
	char *name;	   /* element:pad */
	const char *label; /* element_pad, for good; only while logging */
	bool is_src;
	GWeakRef object;

	/* These belong to whichever thread streams through the pad. */
	struct traced_pad *peer; /* the real one, or NULL */
	const void *linked;	 /* what the object was linked to when that was found */
	unsigned peer_epoch;
	GstSegment segment;
	int width, height;
	uint64_t frame_number;
	int64_t level_ns; /* when the queue's level was last taken here */

	atomic_uint lane; /* on either pad of a queue: the id of the src pad */
	counter pushes, buffers, bytes, unmatched, first_ns, last_ns, pulled;
	counter first_buffers, first_bytes; /* of the first push */

	GList node;
	struct live_reading frames_logged, bytes_logged; /* periodic.c's */
};

void graph_init(void);

/* NULL if the element has not been seen. */
struct traced_element *graph_find_element(GstElement *object);
struct traced_element *graph_element(GstElement *object);

/* NULL for a ghost pad, its inner side, and a pad without an element. */
struct traced_pad *graph_pad(GstPad *object);

/* The real pad at the other end, or NULL. It lasts until @pad goes or this is called on it again.
 */
struct traced_pad *graph_peer(struct traced_pad *pad, GstPad *object);
void graph_links_changed(void);

/* Declares the element's pads and links, so that the graph also has those that stay silent. */
void graph_declare_pads(GstElement *object);

/* Sets the flags in @mask as they are in @flags. */
void graph_set_flags(struct traced_element *element, unsigned mask, unsigned flags);

void graph_set_caps(struct traced_pad *pad, const GstCaps *caps);

void graph_record_totals(int64_t now_ns);

/* Visitors run under the graph's lock. */
void graph_each_element(void (*visit)(struct traced_element *element, void *data), void *data);
void graph_each_pad(void (*visit)(struct traced_pad *pad, void *data), void *data);
