/* Following the links. */
#pragma once

#include "model/pipeline.h"

/* Each element after those that feed it, a branch at a time, then a NULL. The caller frees them. */
const struct element **elements_in_flow_order(const struct pipeline *pipeline);

/* Marks, by index, what @start feeds or is fed by, itself included. With @to_queues, the search
 * goes no further than a queue. The caller frees the marks. */
bool *elements_reached(const struct pipeline *pipeline, const struct element *start,
		       bool downstream, bool to_queues);

/* The pads from @origin to @sink by the fewest links, then a NULL; or NULL. */
const struct pad **route_pads(const struct pipeline *pipeline, const struct pad *origin,
			      const struct element *sink);
