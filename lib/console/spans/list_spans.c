#include "console/spans/commands.h"

#include "stats/order.h"

static const struct table_column columns[] = {
	{ "label", .audience = FOR_PROGRAMS },
	MOMENT_COLUMNS,
	{ "name", "span" },
	{ "thread", "thread" },
	{ "duration_ns", "duration", UNIT_NS },
	{ "self_ns", "self", UNIT_NS },
	{ 0 },
};
static const struct table_schema schema = { "span_list", columns };

struct span_listing {
	struct span_view view;
	const struct span **spans;
	size_t count;
	size_t *order;
	struct short_text moment;
	char *thread;
};

static void listing_destroy(void *context)
{
	struct span_listing *listing = context;
	free(listing->spans);
	free(listing->order);
	free(listing->thread);
	free(listing);
}

static void fill_row(void *context, size_t row, struct cell *cells)
{
	struct span_listing *listing = context;
	const struct span_view *view = &listing->view;
	const struct span *span = listing->spans[listing->order[row]];
	int64_t start_ns = span->start_ns - view->window.origin_ns;
	listing->moment = moment_text(start_ns);
	free(listing->thread);
	listing->thread = span_track_label(view->trace, span->track);
	*cells++ = cell_text(view->label);
	*cells++ = cell_int(start_ns);
	*cells++ = cell_text(listing->moment.text);
	*cells++ = cell_text(span_name(view->trace, span));
	*cells++ = cell_text(listing->thread);
	*cells++ = cell_int(span_duration(span));
	*cells = cell_int(span->self_ns);
}

static struct error *add_side(const struct query *query, const struct span_view *view,
			      struct report *report)
{
	AUTO_FREE bool *tracks = NULL;
	AUTO_FREE bool *names = NULL;
	TRY(query_tracks(query, view->trace, &tracks));
	TRY(query_span_names(query, view->trace, &names));
	struct span_listing *listing = xcalloc(1, sizeof(*listing));
	listing->view = *view;
	for (size_t i = 0; i < view->trace->span_count; i++) {
		const struct span *span = span_at(view->trace, view->trace->order[i]);
		if (span_is_chosen(view, span, names, tracks))
			*ARRAY_PUSH(listing->spans, listing->count) = span;
	}
	bool by_duration = query_integer(query, &option_list_order, 0);
	AUTO_FREE int64_t *keys = xcalloc(listing->count + 1, sizeof(*keys));
	for (size_t i = 0; i < listing->count; i++)
		keys[i] = by_duration ? span_duration(listing->spans[i])
				      : -listing->spans[i]->start_ns;
	listing->order = order_falling(keys, listing->count);

	struct table *table = report_table(report, &schema);
	if (query->captures[1])
		table_set_title(table, "%s", view->label);
	size_t shown =
		selection_count(query_long_selection(query), listing->count, "spans", report);
	table_set_source(table, (struct row_source){ shown, fill_row, listing, listing_destroy });
	table_hide_if_empty(table);
	return NULL;
}

static struct error *run(const struct query *query, struct report *report)
{
	struct span_sides sides;
	TRY(query_span_sides(query, &sides));
	for (size_t i = 0; i < sides.count; i++)
		TRY(add_side(query, &sides.views[i], report));
	return NULL;
}

const struct command list_spans_command = {
	.name = "list-spans",
	.summary = "single spans, in order or the longest first",
	.options = OPTIONS(&option_filter, &option_thread, &option_list_order, &option_limit,
			   &option_p1, &option_p2),
	.captures = 1,
	.run = run,
	.question = ASKS_EVENTS,
};
