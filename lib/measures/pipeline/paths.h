/*
 * The ways from sources to sinks: how long buffers take, how old they then are, and where the time
 * goes. A path may go on in another process. Where buffers cannot be followed all the way, it has
 * no figures, and says where the trail ends.
 */
#pragma once

#include "measures/pipeline/loads.h"

/* One buffer's way through two processes. */
struct relay {
	const struct sink_arrival *sent, *received;
};

struct buffer_path {
	const struct pad *origin;
	const struct element *sink;
	const struct latency_route *route;   /* that ends it; NULL if the trail ends sooner */
	const struct element *trail_ends_at; /* then, what cannot be seen through */
	bool is_tail;			     /* it starts behind such an element */
	struct series latency;		     /* in the view's window, as are the ages */
	struct series ages; /* at the sink, since the timestamp; of a live origin */

	/* If it begins in a sender. */
	const struct pipeline *sender;
	const struct latency_route *sender_route;
	struct relay *relays;
	size_t relay_count;
};

struct buffer_paths {
	struct buffer_path *items;
	size_t count;
};

/* Senders are looked for in the runs of @peers, each of which may be NULL. */
MUST_CHECK struct error *buffer_paths_find(const struct view *view,
					   const struct pipeline *const peers[2],
					   struct buffer_paths *paths);
void buffer_paths_deinit(struct buffer_paths *paths);

/* The time that a path's buffers spend in one element, or between its two processes. */
struct path_step {
	const struct pad *pad; /* by which they leave; NULL between the processes */
	struct series held;
	double mean_ns;
};

struct path_steps {
	struct path_step *items; /* in the order of the flow */
	size_t count;
	/* The means are of the same buffers, and add up to their latency. In a log they need not.
	 */
	bool add_up;
};

MUST_CHECK struct error *path_steps_find(const struct view *view, const struct buffer_path *path,
					 struct path_steps *steps);
void path_steps_deinit(struct path_steps *steps);

/* Whether frames begin at @pad: at a source, where they enter, or where a file's bytes are cut up.
 */
bool pad_starts_frames(const struct pipeline *pipeline, const struct pad *pad);

/* Each of whichever route has the greatest, among those that start where frames begin. */
struct longest_latency {
	int64_t p50_ns, p99_ns;
};
struct longest_latency longest_latency(const struct view *view);
