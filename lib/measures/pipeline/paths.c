#include "measures/pipeline/paths.h"

#include "base/search.h"
#include "base/text.h"
#include "measures/pipeline/crossings.h"
#include "measures/pipeline/flow.h"

/* The search for trails that end is quadratic, and only of use to somebody who can read the result.
 */
#define MAX_ENDS 64

static bool is_control(const struct pad *pad)
{
	return text_after(text_or(pad->caps, ""), "application/x-rtcp");
}

static bool is_entry(const struct element *element)
{
	return element->role == ROLE_SOURCE || element->receives;
}

bool pad_starts_frames(const struct pipeline *pipeline, const struct pad *pad)
{
	const struct element *element = pad->element;
	if (pipeline->origin != ORIGIN_PLUGIN || is_entry(element))
		return true;
	for (size_t i = 0; i < element->input_count; i++) {
		const struct pad *input = element->inputs[i]->from;
		if (2 * input->unstamped < (int64_t)input->pushes.count)
			return false;
	}
	/* Bytes that come at their own pace have been waiting in it, and nobody knows how long. */
	AUTO_FREE bool *before = elements_reached(pipeline, element, false, false);
	for (size_t i = 0; i < pipeline->element_count; i++) {
		if (before[i] && (pipeline->elements[i]->live || pipeline->elements[i]->receives))
			return false;
	}
	return true;
}

struct longest_latency longest_latency(const struct view *view)
{
	struct longest_latency longest = { NOT_SET, NOT_SET };
	for (size_t i = 0; i < view->pipeline->route_count; i++) {
		const struct latency_route *route = view->pipeline->routes[i];
		struct figures latency = series_figures(&route->latency, view->window);
		if (latency.samples && !is_control(route->origin) &&
		    pad_starts_frames(view->pipeline, route->origin))
			longest = (struct longest_latency){ MAX(longest.p50_ns, latency.p50),
							    MAX(longest.p99_ns, latency.p99) };
	}
	return longest;
}

static const struct reading *reading_at(const struct series *series, int64_t at_ns)
{
	const struct reading *nearest =
		series->count ? &series->readings[series_nearest(series, at_ns)] : NULL;
	return nearest && nearest->at_ns == at_ns ? nearest : NULL;
}

static struct error *add_age(struct buffer_path *path, int64_t pushed_ns,
			     const struct sink_arrival *arrival)
{
	const struct reading *age = reading_at(&path->origin->ages, pushed_ns);
	if (!age)
		return NULL;
	return series_add(&path->ages, arrival->done_ns,
			  sum_add(age->value, arrival->at_ns - pushed_ns));
}

static struct error *add_route(const struct view *view, const struct latency_route *route,
			       struct buffer_paths *paths)
{
	struct series latency = series_within(&route->latency, view->window);
	bool starts_frames = pad_starts_frames(view->pipeline, route->origin);
	bool is_direct = starts_frames && route->origin->link &&
			 route->origin->link->to == route->sink &&
			 series_within(&route->in_sink, view->window).count;
	/* Where other buffers have come through, these are the element's own, such as headers. */
	bool are_extras = !starts_frames && route->origin->held.count;
	if ((!latency.count && !is_direct) || are_extras || is_control(route->origin))
		return NULL;
	struct buffer_path *path = ARRAY_PUSH(paths->items, paths->count);
	*path = (struct buffer_path){ route->origin, route->sink, route, .is_tail = !starts_frames,
				      .latency = latency };
	for (size_t i = 0; route->origin->ages.count && i < route->arrival_count; i++) {
		const struct sink_arrival *arrival = &route->arrivals[i];
		if (window_has(view->window, arrival->done_ns))
			TRY(add_age(path, arrival->at_ns - arrival->latency_ns, arrival));
	}
	series_sort(&path->ages);
	return NULL;
}

static const struct sink_arrival *arrival_at(const struct latency_route *route, int64_t at_ns)
{
	size_t at = SEARCH_FIRST(i, 0, route->arrival_count, route->arrivals[i].at_ns < at_ns);
	return at < route->arrival_count && route->arrivals[at].at_ns == at_ns
		       ? &route->arrivals[at]
		       : NULL;
}

static struct error *add_relays(const struct view *view, const struct series *transits,
				struct buffer_path *path)
{
	for (size_t i = 0; i < path->route->arrival_count; i++) {
		const struct sink_arrival *received = &path->route->arrivals[i];
		const struct reading *transit =
			reading_at(transits, received->at_ns - received->latency_ns);
		const struct sink_arrival *sent =
			transit ? arrival_at(path->sender_route, transit->at_ns - transit->value)
				: NULL;
		if (!sent || !window_has(view->window, received->done_ns))
			continue;
		int64_t pushed_ns = sent->at_ns - sent->latency_ns;
		*ARRAY_PUSH(path->relays, path->relay_count) = (struct relay){ sent, received };
		TRY(series_add(&path->latency, received->done_ns, received->at_ns - pushed_ns));
		TRY(add_age(path, pushed_ns, received));
	}
	series_sort(&path->latency);
	series_sort(&path->ages);
	return NULL;
}

static void path_deinit(struct buffer_path *path)
{
	series_deinit(&path->latency);
	series_deinit(&path->ages);
	free(path->relays);
}

static struct error *add_joined(const struct view *view, const struct latency_route *route,
				const struct pipeline *sender, struct buffer_paths *paths)
{
	if (!route->origin->crossing_count)
		return NULL;
	for (size_t i = 0; i < paths->count; i++) {
		const struct buffer_path *known = &paths->items[i];
		if (known->route == route && known->sender && known->sender->pid == sender->pid)
			return NULL; /* it is open twice */
	}
	for (size_t i = 0; i < sender->route_count; i++) {
		const struct latency_route *first = sender->routes[i];
		if (!first->arrival_count || !pad_starts_frames(sender, first->origin))
			continue;
		CLEANUP(series_deinit) struct series transits = { 0 };
		TRY(crossings_match(first->arrivals->by, route->origin, &transits));
		struct buffer_path *path = ARRAY_PUSH(paths->items, paths->count);
		*path = (struct buffer_path){ first->origin, route->sink, route, .sender = sender,
					      .sender_route = first };
		TRY(add_relays(view, &transits, path));
		if (!path->relay_count)
			path_deinit(&paths->items[--paths->count]);
	}
	return NULL;
}

static bool came_through(const struct pad *input, const struct element *element)
{
	for (size_t i = 0; i < element->pad_count; i++) {
		for (size_t each = 0; each < element->pads[i]->parent_count; each++) {
			if (element->pads[i]->parents[each].from == input)
				return true;
		}
	}
	return false;
}

/* The first element on the way that sends buffers on, but none that can be traced to these. */
static const struct element *find_trail_end(const struct pipeline *pipeline,
					    const struct pad *origin, const struct element *sink)
{
	AUTO_FREE const struct pad **pads = route_pads(pipeline, origin, sink);
	const struct pad *end = NULL;
	for (size_t i = 0; pads && pads[i]; i++) {
		if (!pads[i]->pushes.count || is_control(pads[i]))
			return NULL;
		if (i && !end &&
		    (!pads[i]->held.count || !came_through(pads[i - 1], pads[i]->element)))
			end = pads[i];
	}
	return end && !pad_starts_frames(pipeline, end) ? end->element : NULL;
}

static bool has_path(const struct buffer_paths *paths, const struct pad *origin,
		     const struct element *sink)
{
	for (size_t i = 0; i < paths->count; i++) {
		if (paths->items[i].origin == origin && paths->items[i].sink == sink)
			return true;
	}
	return false;
}

static void add_ended_trails(const struct pipeline *pipeline, struct buffer_paths *paths)
{
	for (size_t i = 0, origins = 0; i < pipeline->pad_count && origins < MAX_ENDS; i++) {
		const struct pad *origin = pipeline->pads[i];
		if (!origin->pushes.count || origin->held.count ||
		    !pad_starts_frames(pipeline, origin))
			continue;
		origins++;
		for (size_t j = 0, sinks = 0; j < pipeline->element_count && sinks < MAX_ENDS;
		     j++) {
			const struct element *sink = pipeline->elements[j];
			if (sink->role != ROLE_SINK || has_path(paths, origin, sink))
				continue;
			sinks++;
			const struct element *end = find_trail_end(pipeline, origin, sink);
			if (end)
				*ARRAY_PUSH(paths->items, paths->count) =
					(struct buffer_path){ origin, sink, .trail_ends_at = end };
		}
	}
}

/* @peer and the other processes of its run. */
static struct error *add_joined_with_run(const struct view *view, const struct latency_route *route,
					 const struct pipeline *peer, struct buffer_paths *paths)
{
	for (size_t i = 0; peer && i <= peer->other_count; i++) {
		const struct pipeline *sender = i ? peer->others[i - 1] : peer;
		if (sender->pid != view->pipeline->pid &&
		    pipelines_coincide(sender, view->pipeline))
			TRY(add_joined(view, route, sender, paths));
	}
	return NULL;
}

struct error *buffer_paths_find(const struct view *view, const struct pipeline *const peers[2],
				struct buffer_paths *paths)
{
	const struct pipeline *pipeline = view->pipeline;
	for (size_t i = 0; i < pipeline->route_count; i++) {
		const struct latency_route *route = pipeline->routes[i];
		TRY(add_route(view, route, paths));
		TRY(add_joined(view, route, pipeline, paths));
		for (int peer = 0; peer < 2; peer++)
			TRY(add_joined_with_run(view, route, peers[peer], paths));
	}
	if (pipeline->origin == ORIGIN_PLUGIN && pipeline->route_count)
		add_ended_trails(pipeline, paths);
	return NULL;
}

void buffer_paths_deinit(struct buffer_paths *paths)
{
	for (size_t i = 0; i < paths->count; i++)
		path_deinit(&paths->items[i]);
	free(paths->items);
}
