/* Breaks a path down by following each of its buffers back from the sink. */
#include "measures/pipeline/paths.h"

#include "base/search.h"
#include "measures/pipeline/flow.h"

#define MAX_HOPS 1024
#define MAX_TRIES 8192 /* for one buffer, however many mixers it may have come through */

struct trail {
	const struct pad *origin;
	int64_t origin_ns;
	unsigned tries;
	size_t count;
	struct trail_hop {
		const struct pad *pad;
		int64_t held_ns;
	} hops[MAX_HOPS]; /* the last element first */
};

static bool follow_back(struct trail *trail, const struct pad *pad, int64_t at_ns)
{
	if (pad == trail->origin && at_ns == trail->origin_ns)
		return true;
	if (at_ns < trail->origin_ns || trail->count == MAX_HOPS || ++trail->tries > MAX_TRIES)
		return false;
	const struct parent_push *parents = pad->parents;
	size_t at = SEARCH_FIRST(i, 0, pad->parent_count, parents[i].at_ns < at_ns);
	for (; at < pad->parent_count && parents[at].at_ns == at_ns; at++) {
		trail->hops[trail->count++] = (struct trail_hop){ pad, parents[at].held_ns };
		if (follow_back(trail, parents[at].from, at_ns - parents[at].held_ns))
			return true;
		trail->count--;
	}
	return false;
}

/* Adds to the trail. False where records were lost. */
static bool follow_arrival(struct trail *trail, const struct latency_route *route,
			   const struct sink_arrival *arrival)
{
	trail->origin = route->origin;
	trail->origin_ns = arrival->at_ns - arrival->latency_ns;
	trail->tries = 0;
	return follow_back(trail, arrival->by, arrival->at_ns);
}

static bool follow_relay(struct trail *trail, const struct buffer_path *path, struct relay relay)
{
	if (!follow_arrival(trail, path->route, relay.received) || trail->count == MAX_HOPS)
		return false;
	trail->hops[trail->count++] =
		(struct trail_hop){ NULL, trail->origin_ns - relay.sent->at_ns };
	return follow_arrival(trail, path->sender_route, relay.sent);
}

/* Most buffers take the way of the first, so a step is looked for where it should be. */
static struct error *add_trail(struct path_steps *steps, const struct trail *trail, int64_t at_ns)
{
	size_t next = 0;
	for (size_t i = trail->count; i--; next++) {
		const struct trail_hop *hop = &trail->hops[i];
		size_t at = next < steps->count && steps->items[next].pad == hop->pad ? next : 0;
		while (at < steps->count && steps->items[at].pad != hop->pad)
			at++;
		if (at == steps->count) {
			ARRAY_PUSH(steps->items, steps->count)->pad = NULL;
			at = next;
			memmove(&steps->items[at + 1], &steps->items[at],
				(steps->count - 1 - at) * sizeof(*steps->items));
			steps->items[at] = (struct path_step){ hop->pad };
		}
		TRY(series_add(&steps->items[at].held, at_ns, hop->held_ns));
		steps->items[at].mean_ns += (double)hop->held_ns;
		next = at;
	}
	return NULL;
}

static struct error *follow_buffers(const struct view *view, const struct buffer_path *path,
				    struct path_steps *steps)
{
	AUTO_FREE struct trail *trail = xcalloc(1, sizeof(*trail));
	size_t followed = 0;
	for (size_t i = 0; i < (path->sender ? path->relay_count : path->route->arrival_count);
	     i++) {
		const struct sink_arrival *arrival =
			path->sender ? path->relays[i].received : &path->route->arrivals[i];
		trail->count = 0;
		if (!window_has(view->window, arrival->done_ns) ||
		    !(path->sender ? follow_relay(trail, path, path->relays[i])
				   : follow_arrival(trail, path->route, arrival)))
			continue;
		TRY(add_trail(steps, trail, arrival->done_ns));
		followed++;
	}
	for (size_t i = 0; i < steps->count; i++) {
		steps->items[i].mean_ns /= (double)followed;
		series_sort(&steps->items[i].held);
	}
	steps->add_up = true;
	return NULL;
}

struct error *path_steps_find(const struct view *view, const struct buffer_path *path,
			      struct path_steps *steps)
{
	if (!path->latency.count)
		return NULL;
	if (view->pipeline->origin == ORIGIN_PLUGIN)
		return follow_buffers(view, path, steps);
	/* A log does not say which buffer is which. */
	AUTO_FREE const struct pad **pads = route_pads(view->pipeline, path->origin, path->sink);
	for (size_t i = 1; pads && pads[i]; i++) {
		struct figures held = series_sums(&pads[i]->held, view->window);
		*ARRAY_PUSH(steps->items, steps->count) =
			(struct path_step){ pads[i], series_borrow(&pads[i]->held),
					    figures_mean(&held) };
	}
	return NULL;
}

void path_steps_deinit(struct path_steps *steps)
{
	for (size_t i = 0; i < steps->count; i++)
		series_deinit(&steps->items[i].held);
	free(steps->items);
}
