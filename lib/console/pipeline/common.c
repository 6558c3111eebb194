#include "console/pipeline/commands.h"

struct error *query_pipeline_view(const struct query *query, int side, struct pipeline_view *view)
{
	const struct capture *capture = query->captures[side > 0];
	*view = (struct pipeline_view){ capture->data, capture->label };
	return query_window(query, side, &view->window);
}

struct error *for_each_pipeline(const struct query *query, pipeline_command *command,
				struct report *report)
{
	FOR_EACH_SIDE(side, query) {
		struct pipeline_view view;
		TRY(query_pipeline_view(query, side, &view));
		if (query->captures[1])
			report_heading(report, "p%d = %s", side + 1, view.label);
		AUTO(report) *part = report_create();
		TRY(command(query, &view, part));
		report_take(report, part, ITEMS_ALL);
	}
	return NULL;
}

void pipeline_note_missing(const struct pipeline_view *view, const char *what,
			   const char *our_tracer, const char *log_tracers, struct report *report)
{
	if (view->pipeline->origin == ORIGIN_DOT)
		report_note(report, "%s is a graph, and has no %s.", view->label, what);
	else if (view->pipeline->origin == ORIGIN_PLUGIN)
		report_note(report, "%s has no %s; the plugin's %s tracer records them.",
			    view->label, what, our_tracer);
	else
		report_note(report, "%s has no %s; add %s to GST_TRACERS.", view->label, what,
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
