/*
 * Which input an element's output came from. Nothing is written to a buffer to tell: a queue's are
 * known by address and order, and all others by their timestamps, or else counted as unmatched.
 */
#pragma once

#include "onboard/gst-plugin/graph.h"

#define MAX_ORIGINS 4
#define MAX_PARENTS 64

struct origin {
	uint32_t pad_id;
	const char *label;
	int64_t time_ns;
};

/* A buffer or a list on its way through a pad. */
struct parcel {
	uint32_t pad_id;
	uint32_t buffers;
	uint64_t sequence, bytes;
	int64_t time_ns;
	const void *address; /* to compare, never to follow */
	bool is_shared;
	GstClockTime pts, last_pts, duration; /* the duration is the last member's */
	unsigned origin_count;
	struct origin origins[MAX_ORIGINS]; /* oldest first */
};

struct parent {
	uint32_t pad_id;
	uint64_t sequence;
	int64_t time_ns;
};

struct parents {
	unsigned count;
	int64_t ready_ns;		  /* when the last of what the output needed had come */
	struct parent items[MAX_PARENTS]; /* the first has the oldest origin */
};

/* If @output has the timestamp of @input, it gets that parent and its origins. */
bool lineage_follow(struct parcel *output, const struct parcel *input, struct parents *parents);

/* Remembers an input that may come out later. @sender is the pad that feeds @inlet. */
void lineage_hold(struct traced_pad *inlet, const struct traced_pad *sender,
		  const struct parcel *input);

/* Like lineage_follow(), among the inputs that are held. */
bool lineage_match(struct traced_pad *outlet, struct parcel *output, struct parents *parents);

/* Forgets what came in by @inlet. */
void lineage_flush(struct traced_pad *inlet);

/* The stream has ended on @outlet: what a leaky queue has not sent by now, it has dropped. */
void lineage_end(struct traced_pad *outlet);
