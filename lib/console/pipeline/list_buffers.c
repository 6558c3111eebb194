#include "console/pipeline/commands.h"

static const struct table_column buffer_columns[] = {
	{ "time_ns", "at", UNIT_MOMENT, .also = "start_ns" },
	{ "pad", "pad" },
	{ "pts_ns", .unit = UNIT_NS, .audience = FOR_PROGRAMS },
	{ NULL, "PTS", .audience = FOR_PEOPLE },
	{ "dts_ns", .unit = UNIT_NS, .audience = FOR_PROGRAMS },
	{ NULL, "DTS", .audience = FOR_PEOPLE },
	{ "duration_ns", "duration", UNIT_NS },
	{ "offset", "offset", UNIT_COUNT },
	{ "bytes", "bytes", UNIT_COUNT },
	{ "flags", "flags" },
	VIEW_COLUMN,
	{ 0 },
};
static const struct table_schema buffer_schema = { "buffers", buffer_columns };

struct buffer_list {
	struct view view;
	const struct buffer_row **rows;
	size_t count;
	struct short_text pts, dts;
	struct strbuf flags;
};

static void release_list(void *context)
{
	struct buffer_list *list = context;
	strbuf_deinit(&list->flags);
	free(list->rows);
}

static struct cell cell_seconds(int64_t ns, struct short_text *room)
{
	*room = seconds_text(ns);
	return cell_if(ns != NOT_SET, cell_text(room->text));
}

static void fill_buffer(void *context, size_t index, struct cell *cells)
{
	struct buffer_list *list = context;
	const struct buffer_row *row = list->rows[index];
	strbuf_truncate(&list->flags, 0);
	buffer_flags_add(&list->flags, row->flags);
	const struct cell filled[] = {
		cell_int(row->at_ns - list->view.window.origin_ns),
		cell_text(list->view.pipeline->pads[row->pad]->label),
		cell_measured(row->pts_ns),
		cell_seconds(row->pts_ns, &list->pts),
		cell_measured(row->dts_ns),
		cell_seconds(row->dts_ns, &list->dts),
		cell_measured(row->duration_ns),
		cell_measured(row->offset),
		cell_measured(row->bytes),
		cell_if(row->bytes != NOT_SET, cell_text(strbuf_text(&list->flags))),
		VIEW_CELL(&list->view),
	};
	memcpy(cells, filled, sizeof(filled));
}

static int by_time(const void *a, const void *b)
{
	const struct buffer_row *left = *(const struct buffer_row *const *)a;
	const struct buffer_row *right = *(const struct buffer_row *const *)b;
	if (left->at_ns != right->at_ns)
		return left->at_ns < right->at_ns ? -1 : 1;
	return (left > right) - (left < right);
}

static struct error *add_buffers(const struct query *query, const struct view *view,
				 struct report *report)
{
	struct buffer_list *list = xcalloc(1, sizeof(*list));
	list->view = *view;
	const struct pipeline *pipeline = list->view.pipeline;
	AUTO_FREE bool *wanted = xcalloc(pipeline->pad_count + 1, sizeof(*wanted));
	bool has_lists = false;
	for (size_t i = 0; i < pipeline->pad_count; i++) {
		wanted[i] = query_wants(query, pipeline->pads[i]->label);
		has_lists |= wanted[i] && pipeline->pads[i]->opaque_lists;
	}
	const struct buffer_row *rows = pipeline->buffers.data;
	list->rows = xcalloc(pipeline->buffer_count + 1, sizeof(*list->rows));
	for (size_t i = 0; i < pipeline->buffer_count; i++) {
		if (wanted[rows[i].pad] && window_has(list->view.window, rows[i].at_ns))
			list->rows[list->count++] = &rows[i];
	}
	qsort(list->rows, list->count, sizeof(*list->rows), by_time);

	struct table *table = report_table(report, &buffer_schema);
	size_t shown = 0;
	if (pipeline->buffer_count)
		shown = selection_count(query_long_selection(query), list->count, "buffers",
					report);
	else
		pipeline_note_missing(view, "records of single buffers", "buffer",
				      "buffer or stats", report);
	if (has_lists)
		report_note(report, "Rows without values are buffer lists, of which the tracer "
				    "logged nonsense.");
	table_set_source(table, (struct row_source){ shown, fill_buffer, list, release_list });
	table_hide_if_empty(table);
	return NULL;
}

static bool has_buffers(const struct view *view)
{
	return view->pipeline->buffer_count;
}

const struct command pipeline_buffers_command = {
	.name = "list-buffers",
	.summary = "each buffer at each pad, with its timestamps, size and flags",
	.help = "In order of time. The filter is on \"element:pad\".",
	.options = OPTIONS(LISTING_OPTIONS),
	.needs = PART_BIT(PART_PIPELINE),
	.run_each = add_buffers,
	.question = ASKS_EVENTS,
	.shows = has_buffers,
};
