/*
 * Reducing a capture to what a verdict needs. A profile is summarised as it streams by, and none of
 * its rows is kept. The other parts need all their rows, to nest spans, infer links or follow
 * threads, so one capture of those at a time is held whole.
 */
#pragma once

#include "formats/format.h"
#include "model/summary.h"
#include "model/view.h"

MUST_CHECK struct error *summarise_files(struct capture_files *files, struct summary *summary);

/* What that calls. Each of the five adds its part to the summary's one run. */
MUST_CHECK struct error *apitrace_summarise(struct input *input, struct summary *summary);
typedef void part_summariser(const struct view *view, struct summary *summary);
part_summariser frames_summarise, pipeline_summarise, span_summarise, sched_summarise,
	stacks_summarise;
