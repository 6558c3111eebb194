/* What only an element itself can tell: its settings, a queue's level, a sink's clock, its drops.
 */
#pragma once

#include "onboard/gst-plugin/lineage.h"

/* A property of any integer, boolean or enum type, or GSTREC_UNKNOWN. */
int64_t probe_number(void *object, const char *name);

/* Before a change of state, when the element holds none of its locks. */
void probe_settings(struct traced_element *element, GstElement *object);

/* Gives a pad of a queue its lane, if it has none yet. */
void probe_lane(struct traced_pad *pad);

/* After a buffer has passed either pad of a queue. */
void probe_level(struct traced_pad *pad, int64_t now_ns);

/* When a live source or an appsrc pushes @data: its age, and what waits behind it. */
void probe_source(struct traced_pad *pad, GstMiniObject *data, const struct parcel *parcel);

/* How long a sink that has just dealt with @parcel can at most have been working on it. */
int64_t probe_sink_working_ns(struct traced_element *sink, const struct parcel *parcel,
			      int64_t now_ns);

/* After a call, for an element that keeps count of its drops. */
void probe_drops(struct traced_element *element);

/* The same, but no more often than its statistics are worth. */
void probe_late_packets(struct traced_element *jitter_buffer, int64_t now_ns);

void probe_count_drops(struct traced_element *element, int64_t buffers,
		       enum gstrec_drop_reason reason);
