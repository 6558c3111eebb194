/* The console commands of a pipeline. Each *_add() fills a report, for its command and the page. */
#pragma once

#include "console/selection.h"
#include "console/time_range.h"
#include "measures/causes.h"
#include "measures/pipeline/flow.h"
#include "measures/pipeline/loads.h"
#include "report/columns.h"

extern const struct command pipeline_bottleneck_command, pipeline_buffers_command,
	pipeline_cpus_command, pipeline_detections_command, pipeline_elements_command,
	pipeline_explain_command, pipeline_export_command, pipeline_graph_command,
	pipeline_latency_command, pipeline_pads_command, pipeline_plot_command,
	pipeline_profile_command, pipeline_queues_command, pipeline_records_command,
	pipeline_report_command, pipeline_threads_command;

/* What a command shows of one capture. For the page, @query has no options that select. */
typedef struct error *pipeline_command(const struct query *query, const struct pipeline_view *view,
				       struct report *report);
pipeline_command show_elements_add, show_pads_add, show_queues_add, show_latency_add,
	show_loads_of_threads, show_loads_of_cpus, show_detections_add;

/* Runs @command for each capture that the query covers; beside another, under its name. */
MUST_CHECK struct error *for_each_pipeline(const struct query *query, pipeline_command *command,
					   struct report *report);

/* Defines a command's function. */
#define RUN_ON_PIPELINES(name, command)                                                            \
	static struct error *name(const struct query *query, struct report *report)                \
	{                                                                                          \
		return for_each_pipeline(query, command, report);                                  \
	}

#define LISTING_OPTIONS &option_filter, &option_limit, &option_p1, &option_p2

/* Ends the columns of a table, and its rows: which capture each is of. */
#define VIEW_COLUMN                                                                                \
	{                                                                                          \
		"label", .audience = FOR_PROGRAMS                                                  \
	}
#define VIEW_CELL(view) cell_text((view)->label)

MUST_CHECK struct error *query_pipeline_view(const struct query *query, int side,
					     struct pipeline_view *view);

/* Says that there are no @what, and which tracer records them: ours, or the one a log needs. */
void pipeline_note_missing(const struct pipeline_view *view, const char *what,
			   const char *our_tracer, const char *log_tracers, struct report *report);

/* The pipeline of the query's first capture, for help. */
static inline const struct pipeline *first_pipeline(const struct query *query)
{
	return query->captures[0]->data;
}

static inline bool has_records(const struct query *query)
{
	return first_pipeline(query)->records;
}

/* Hides from people a finished table if it is empty, or else its columns that are. */
void table_tidy(struct table *table);

static inline struct cell cell_measured(int64_t value)
{
	return cell_if(value != NOT_SET, cell_int(value));
}

/* Of a struct figures. */
#define CELL_SAMPLED(figures, member) cell_if((figures).samples, cell_int((figures).member))

/* The element that limits the pipeline most, or NULL. */
const struct element *bottleneck_add(const struct pipeline_view *view, const struct loads *loads,
				     struct report *report);
MUST_CHECK struct error *pipeline_explain_add(const struct query *query,
					      const struct pipeline_view views[2],
					      struct report *report);
void pipeline_facts_add(const struct pipeline_view *view, struct report *report);
MUST_CHECK struct error *pipeline_greet(const struct query *query, int side, struct report *report,
					struct strlist *next);

/* Takes its shape from the file that option_shape names, if that is given. */
extern const struct command_option option_shape;
MUST_CHECK struct error *pipeline_graph_add(const struct query *query,
					    const struct pipeline_view *view,
					    struct report *report);
