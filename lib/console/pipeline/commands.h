/* The console commands of a pipeline. */
#pragma once

#include "console/part.h"
#include "measures/pipeline/flow.h"
#include "measures/pipeline/loads.h"
#include "measures/pipeline/paths.h"

extern const struct command pipeline_bottleneck_command, pipeline_buffers_command,
	pipeline_cpus_command, pipeline_detections_command, pipeline_elements_command,
	pipeline_graph_command, pipeline_latency_command, pipeline_pads_command,
	pipeline_queues_command, pipeline_records_command, pipeline_threads_command;
extern const struct contribution pipeline_explain, pipeline_plot, pipeline_export, pipeline_page;

#define LISTING_OPTIONS &option_filter, &option_limit

/* Ends the columns of a table, and its rows: which capture each is of. */
#define VIEW_COLUMN                                                                                \
	{                                                                                          \
		"label", .audience = FOR_PROGRAMS                                                  \
	}
#define VIEW_CELL(view) cell_text((view)->label)

/* Says that there are no @what, and which tracer records them: ours, or the one a log needs. */
void pipeline_note_missing(const struct view *view, const char *what, const char *our_tracer,
			   const char *log_tracers, struct report *report);

/* Runs @command on @view, and on each process that ran beside it; then each gets a heading. */
MUST_CHECK struct error *for_each_process(const struct query *query, const struct view *view,
					  view_command *command, struct report *report);

static inline bool has_records(const struct view *view)
{
	return view->pipeline->records;
}

static inline const char *why_takes_are_unseen(const struct pipeline *pipeline)
{
	return pipeline->is_version_1
		       ? "the plugin that wrote this file did not record it, so record again"
		       : "another appsink gets the very same buffers, or over 65,536 lie in it";
}

static inline struct cell cell_measured(int64_t value)
{
	return cell_if(value != NOT_SET, cell_int(value));
}

/* Of a struct figures. */
#define CELL_SAMPLED(figures, member) cell_if((figures).samples, cell_int((figures).member))

/* The element that limits the pipeline most, or NULL. */
const struct element *bottleneck_add(const struct view *view, const struct loads *loads,
				     struct report *report);

/* Takes its shape from the file that option_shape names, if that is given. */
extern const struct command_option option_shape;
MUST_CHECK struct error *pipeline_graph_add(const struct query *query, const struct view *view,
					    struct report *report);

/* Goes with every share of time for which a queue was full. */
#define FULL_QUEUE_MEANS                                                                              \
	"A queue counts as full while it is at a limit or one buffer short of it, as it is whenever " \
	"one has just left."
