/*
 * Which input an element's output came from. Nothing is written to a buffer to tell: a queue's are
 * known by address and order, and all others by their timestamps or running times, or else counted
 * as unmatched.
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
	GstClockTime pts, dts, last_pts, duration; /* the duration is the last member's */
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
	unsigned fresh; /* of a mixer's: those that came in time, and no earlier output has used */
	unsigned successors;  /* of a mixer's inlets: those with an input for a later output */
	int64_t succeeded_ns; /* since when each of them has had one */
	bool lags; /* more inputs have come since the parent than the element holds by nature */
	struct parent items[MAX_PARENTS]; /* the first has the oldest origin */
};

static inline bool parcel_has_pts_of(const struct parcel *output, const struct parcel *input)
{
	return output->pts >= input->pts && output->pts <= input->last_pts;
}

/* If @output has the timestamp of @input, it gets that parent, its first, and its origins. */
static inline bool lineage_follow(struct parcel *output, const struct parcel *input,
				  struct parents *parents)
{
	if (!parcel_has_pts_of(output, input))
		return false;
	parents->count = 1;
	parents->items[0] = (struct parent){ input->pad_id, input->sequence, input->time_ns };
	output->origin_count = input->origin_count;
	output->origins[0] = input->origins[0];
	for (unsigned i = 1; i < input->origin_count; i++)
		output->origins[i] = input->origins[i];
	return true;
}

/* Remembers an input that may come out later. @sender is the pad that feeds @inlet. */
void lineage_hold(struct traced_pad *inlet, const struct traced_pad *sender,
		  const struct parcel *input);

/* Like lineage_follow(), among the inputs that are held. */
bool lineage_match(struct traced_pad *outlet, struct parcel *output, struct parents *parents);

/* Forgets what came in by @inlet. */
void lineage_flush(struct traced_pad *inlet);

/* The stream has ended on @outlet: what a leaky queue has not sent by now, it has dropped. */
void lineage_end(struct traced_pad *outlet);
