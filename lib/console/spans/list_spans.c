#include "console/spans/commands.h"

#include "stats/order.h"

static const struct table_column columns[] = {
	{ "label", .audience = FOR_PROGRAMS },
	MOMENT_COLUMN,
	{ "name", "span" },
	{ "thread", "thread" },
	{ "duration_ns", "duration", UNIT_NS },
	{ "self_ns", "self", UNIT_NS },
	{ 0 },
};
static const struct table_schema schema = { "span_list", columns };

struct span_listing {
	struct view view;
	const struct span **spans;
	size_t count;
	size_t *order;
	char *thread;
};

static void listing_deinit(void *context)
{
	struct span_listing *listing = context;
	free(listing->spans);
	free(listing->order);
	free(listing->thread);
}

static void fill_row(void *context, size_t row, struct cell *cells)
{
	struct span_listing *listing = context;
	const struct view *view = &listing->view;
	const struct span *span = listing->spans[listing->order[row]];
	int64_t start_ns = span->start_ns - view->window.origin_ns;
	free(listing->thread);
	listing->thread = span_track_label(view->spans, span->track);
	*cells++ = cell_text(view->label);
	*cells++ = cell_int(start_ns);
	*cells++ = cell_text(span_name(view->spans, span));
	*cells++ = cell_text(listing->thread);
	*cells++ = cell_int(span_duration(span));
	*cells = cell_int(span->self_ns);
}

static struct error *add_side(const struct query *query, const struct view *view,
			      struct report *report)
{
	SPAN_CHOICE(choice);
	TRY(query_span_choice(query, view->spans, &choice));
	struct span_listing *listing = xcalloc(1, sizeof(*listing));
	listing->view = *view;
	for (size_t i = 0; i < view->spans->span_count; i++) {
		const struct span *span = span_at(view->spans, view->spans->order[i]);
		if (span_is_chosen(view, span, &choice))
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
	table_set_source(table, (struct row_source){ shown, fill_row, listing, listing_deinit });
	table_hide_if_empty(table);
	return NULL;
}

static struct error *run(const struct query *query, struct report *report)
{
	FOR_EACH_VIEW(view, &query->views)
		TRY(add_side(query, view, report));
	return NULL;
}

const struct command list_spans_command = {
	.name = "list-spans",
	.summary = "single spans, in order or the longest first",
	.options = OPTIONS(&option_filter, &option_thread, &option_list_order, &option_limit),
	.needs = PART_BIT(PART_SPANS),
	.run = run,
	.question = ASKS_EVENTS,
};
