#include "measures/pipeline/flow.h"

const struct element **elements_in_flow_order(const struct pipeline *pipeline)
{
	size_t count = pipeline->element_count, done = 0, depth = 0;
	const struct element **order = xcalloc(count + 1, sizeof(*order));
	AUTO_FREE const struct element **stack = xcalloc(count + 1, sizeof(*stack));
	AUTO_FREE size_t *waiting = xcalloc(count + 1, sizeof(*waiting));
	AUTO_FREE bool *taken = xcalloc(count + 1, sizeof(*taken));
	for (size_t i = 0; i < pipeline->pad_count; i++) {
		if (pipeline->pads[i]->link)
			waiting[pipeline->pads[i]->link->to->index]++;
	}
	/* The second round breaks circles. */
	for (size_t i = 0; i < 2 * count; i++) {
		size_t start = i < count ? i : i - count;
		if (!taken[start] && (i >= count || !waiting[i])) {
			taken[start] = true;
			stack[depth++] = pipeline->elements[start];
		}
		while (depth) {
			const struct element *element = order[done++] = stack[--depth];
			for (size_t pad = element->pad_count; pad--;) {
				const struct pad_link *link = element->pads[pad]->link;
				if (link && !--waiting[link->to->index] &&
				    !taken[link->to->index]) {
					taken[link->to->index] = true;
					stack[depth++] = link->to;
				}
			}
		}
	}
	return order;
}

static const struct element *neighbour(const struct element *element, size_t index, bool downstream)
{
	if (!downstream)
		return element->inputs[index]->from->element;
	return element->pads[index]->link ? element->pads[index]->link->to : NULL;
}

/* Sets @via, unless it is NULL, to the pad by which each element downstream was reached. */
static bool *search(const struct pipeline *pipeline, const struct element *start, bool downstream,
		    bool to_queues, const struct pad **via)
{
	bool *reached = xcalloc(pipeline->element_count, sizeof(*reached));
	AUTO_FREE const struct element **found = xcalloc(pipeline->element_count, sizeof(*found));
	size_t count = 0;
	found[count++] = start;
	reached[start->index] = true;
	for (size_t next = 0; next < count; next++) {
		const struct element *element = found[next];
		if (next && to_queues && element->role == ROLE_QUEUE)
			continue;
		for (size_t i = 0; i < (downstream ? element->pad_count : element->input_count);
		     i++) {
			const struct element *other = neighbour(element, i, downstream);
			if (!other || reached[other->index])
				continue;
			reached[other->index] = true;
			found[count++] = other;
			if (via)
				via[other->index] = element->pads[i];
		}
	}
	return reached;
}

bool *elements_reached(const struct pipeline *pipeline, const struct element *start,
		       bool downstream, bool to_queues)
{
	return search(pipeline, start, downstream, to_queues, NULL);
}

const struct pad **route_pads(const struct pipeline *pipeline, const struct pad *origin,
			      const struct element *sink)
{
	if (!origin->link)
		return NULL;
	const struct element *start = origin->link->to;
	AUTO_FREE const struct pad **via = xcalloc(pipeline->element_count, sizeof(*via));
	AUTO_FREE bool *reached = search(pipeline, start, true, false, via);
	if (!reached[sink->index])
		return NULL;
	size_t count = 1;
	for (const struct element *at = sink; at != start; at = via[at->index]->element)
		count++;
	const struct pad **pads = xcalloc(count + 1, sizeof(*pads));
	for (const struct element *at = sink; at != start; at = via[at->index]->element)
		pads[--count] = via[at->index];
	pads[0] = origin;
	return pads;
}
