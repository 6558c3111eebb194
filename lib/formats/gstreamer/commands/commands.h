/* The console commands of a pipeline. Each *_add() fills a report, for its command and the page. */
#pragma once

#include "formats/gstreamer/measures/flow.h"
#include "formats/gstreamer/measures/loads.h"
#include "report/report.h"

extern const struct command pipeline_bottleneck_command, pipeline_buffers_command,
	pipeline_cpus_command, pipeline_detections_command, pipeline_elements_command,
	pipeline_explain_command, pipeline_export_command, pipeline_graph_command,
	pipeline_latency_command, pipeline_pads_command, pipeline_profile_command,
	pipeline_queues_command, pipeline_records_command, pipeline_report_command,
	pipeline_threads_command;

extern const struct command_option option_name_filter;

/* What a table is to list. The zero value is everything. */
struct listing {
	struct pattern *filter;
	int64_t limit;
};

typedef struct error *table_maker(const struct scene *scene, struct listing listing,
				  struct report *report);
table_maker show_elements_add, show_pads_add, show_queues_add, show_latency_add,
	show_loads_of_threads, show_loads_of_cpus, show_detections_add;

#define LISTING_OPTIONS &option_name_filter, &option_limit, &option_p1, &option_p2

/* Defines a command's function, for one that only has @maker list something. */
#define RUN_LISTING(name, maker)                                                                   \
	static struct error *name(const struct query *query, struct report *report)                \
	{                                                                                          \
		struct scene scene;                                                                \
		TRY(query_scene(query, query_side(query), &scene));                                \
		return maker(&scene, query_listing(query), report);                                \
	}

MUST_CHECK struct error *query_scene(const struct query *query, int side, struct scene *scene);
struct listing query_listing(const struct query *query);

/* Says that there are no @what, and which tracer records them: ours, or the one a log needs. */
void scene_note_missing(const struct scene *scene, const char *what, const char *our_tracer,
			const char *log_tracers, struct report *report);

/* Hides from people a finished table if it is empty, or else its columns that are. */
void table_tidy(struct table *table);

static inline bool listing_has_room(struct listing listing, const struct table *table)
{
	return listing.limit <= 0 || table->row_count < (uint64_t)listing.limit;
}

static inline struct cell cell_measured(int64_t value)
{
	return cell_if(value != NOT_SET, cell_int(value));
}

/* Of a struct figures. */
#define CELL_SAMPLED(figures, member) cell_if((figures).samples, cell_int((figures).member))

/* The element that limits the pipeline most, or NULL. */
const struct element *bottleneck_add(const struct scene *scene, const struct loads *loads,
				     struct report *report);
MUST_CHECK struct error *pipeline_explain_add(const struct scene scenes[2], bool cpu, int64_t limit,
					      struct report *report);
void pipeline_facts_add(const struct scene *scene, struct report *report);
MUST_CHECK struct error *pipeline_greet(const struct query *query, struct report *report);

/* Takes its shape from the file that option_shape names, if that is given. */
extern const struct command_option option_shape;
MUST_CHECK struct error *pipeline_graph_add(const struct query *query, const struct scene *scene,
					    struct report *report);
