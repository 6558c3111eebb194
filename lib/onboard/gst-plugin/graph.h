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

/* The same at a fraction of the cost, where only one thread at a time adds. */
static inline int64_t counter_add_alone(counter *value, int64_t more)
{
	int64_t sum = counter_get(value) + more;
	counter_set(value, sum);
	return sum;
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
	bool is_fifo; /* a queue that keeps the order */
	bool is_jitter_buffer, is_aggregator, is_compositor, is_muxer, is_demuxer;
	bool is_transport;   /* it sends or receives over UDP or shared memory */
	atomic_uint channel; /* of shared memory: a hash of its socket's path; else 0 */
	bool mixes;	     /* with several inputs, an output draws on all of them */
	bool numbers_frames; /* for numerator */
	bool converts_rate;

	atomic_uint flags;	 /* enum gstrec_element_flag */
	atomic_bool is_fed;	 /* it has been pushed to */
	atomic_bool pulls;	 /* it has pulled */
	atomic_bool is_threaded; /* it is fed in one thread, and pushes from another */
	counter playing_ns;	 /* since when */
	counter calls, wall_ns, cpu_ns, wait_ns, cpu_wait_ns, max_ns, dropped;
	counter own_dropped; /* the element's own count, when last asked */
	counter asked_ns;    /* when that was */

	GMutex lock;
	GQueue inlets; /* the sink pads that are in use, under the lock */
	GQueue inputs; /* lineage.c's, as is the next, under the lock */
	struct {
		unsigned outputs, first_depth, guesses;
		int64_t shift_ns; /* a muxer's timestamps less those of its inputs */
		bool is_shift_known;
	} lineage;
	struct traced_appsink *appsink; /* appsink.c's */

	GList node;
	struct live_reading shown; /* periodic.c's */
};

struct traced_pad {
	uint32_t id;
	bool is_src;
	atomic_bool has_ended; /* of a sink pad: its stream has */
	struct traced_element *element;
	char *name;			  /* element:pad */
	const char *label;		  /* element_pad, for good; only while logging */
	atomic_uint linked_id, caps_text; /* as last declared */
	GWeakRef object;

	/* These belong to whichever thread streams through the pad. */
	struct traced_pad *peer; /* the real one, or NULL */
	const void *linked;	 /* what the object was linked to when that was found */
	unsigned peer_epoch;
	bool is_rtp;
	GstSegment segment;
	int width, height;
	struct rtp_streams *rtp; /* transport.c's */
	uint64_t frame_number;
	int64_t level_ns; /* when the queue's level was last taken here */

	atomic_uint lane; /* on either pad of a queue: the id of the src pad */
	counter pushes, buffers, bytes, unmatched, first_ns, last_ns, pulled;
	counter first_buffers, first_bytes; /* of the first push */

	/* At an inlet of an element that pushes from a thread of its own. */
	GList inlet_node;
	counter entered_ns; /* when the push that is under way began, or 0 */
	counter blocked_ns; /* when the last push that had to wait for room returned */
	counter free_ns;    /* when the last push that did not have to began */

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

/* While this stays the same, so do the answers of graph_pad() and graph_peer(). Never 0. */
extern atomic_uint graph_epoch __attribute__((visibility("hidden")));

/* Declares the element's pads and links, so that the graph also has those that stay silent. */
void graph_declare_pads(GstElement *object);

/* Sets the flags in @mask as they are in @flags. */
void graph_set_flags(struct traced_element *element, unsigned mask, unsigned flags);

void graph_set_caps(struct traced_pad *pad, const GstCaps *caps);

/* Repeats all declarations, for a file that has begun since. */
void graph_declare_again(void);
void graph_record_totals(int64_t now_ns);

/* Visitors run under the graph's lock. */
void graph_each_element(void (*visit)(struct traced_element *element, void *data), void *data);
void graph_each_pad(void (*visit)(struct traced_pad *pad, void *data), void *data);
