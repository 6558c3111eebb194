#include "formats/gstreamer/commands/commands.h"

struct error *query_scene(const struct query *query, int side, struct scene *scene)
{
	const struct capture *capture = query->captures[side > 0];
	*scene = (struct scene){ capture->data, capture->label };
	return query_window(query, side, &scene->window);
}

struct error *for_each_scene(const struct query *query, scene_command *command,
			     struct report *report)
{
	FOR_EACH_SIDE(side, query) {
		struct scene scene;
		TRY(query_scene(query, side, &scene));
		if (query->captures[1])
			report_heading(report, "p%d = %s", side + 1, scene.label);
		AUTO(report) *part = report_create();
		TRY(command(query, &scene, part));
		report_take(report, part, ITEMS_ALL);
	}
	return NULL;
}

void scene_note_missing(const struct scene *scene, const char *what, const char *our_tracer,
			const char *log_tracers, struct report *report)
{
	if (scene->pipeline->origin == ORIGIN_DOT)
		report_note(report, "%s is a graph, and has no %s.", scene->label, what);
	else if (scene->pipeline->origin == ORIGIN_PLUGIN)
		report_note(report, "%s has no %s; the plugin's %s tracer records them.",
			    scene->label, what, our_tracer);
	else
		report_note(report, "%s has no %s; add %s to GST_TRACERS.", scene->label, what,
			    log_tracers);
}

void table_tidy(struct table *table)
{
	table_hide_if_empty(table);
	for (size_t column = 0; column < table->column_count; column++) {
		size_t row = 0;
		while (row < table->row_count &&
		       table->cells[row * table->column_count + column].kind <= CELL_OMITTED)
			row++;
		enum audience *audience = &table->columns[column].audience;
		if (row == table->row_count)
			*audience =
				audience_has(*audience, FOR_PROGRAMS) ? FOR_PROGRAMS : FOR_NOBODY;
	}
}
