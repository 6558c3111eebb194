#include "console/spans/commands.h"

const struct command_option option_thread = {
	.name = "thread",
	.type = OPTION_PATTERN,
	.argument = "REGEX",
	.help = "only threads and tracks with a match in their name",
	.alias = "task",
};
const struct command_option option_last = {
	.name = "last",
	.type = OPTION_PATTERN,
	.argument = "REGEX",
	.help = "the spans in which chains end (default: those that feed none)",
};
const struct command_option option_channel = {
	.name = "channel",
	.type = OPTION_PATTERN,
	.argument = "REGEX",
	.help = "only channels with a match in their name",
	.positional = true,
	.alias = "f",
};
const struct command_option option_frame = {
	.name = "frame",
	.type = OPTION_INTEGER,
	.argument = "N",
	.help = "only this frame of each channel, from 0",
	.positional = true,
};

struct error *query_span_sides(const struct query *query, struct span_sides *sides)
{
	*sides = (struct span_sides){ 0 };
	FOR_EACH_SIDE(side, query) {
		struct span_view *view = &sides->views[sides->count];
		*view = (struct span_view){ query->captures[side]->data,
					    query->captures[side]->label };
		sides->sides[sides->count++] = side;
		TRY(query_window(query, side, &view->window));
	}
	return NULL;
}

struct error *query_matches(const struct query *query, const struct command_option *option,
			    const char *name, bool *matches)
{
	return pattern_match(query_pattern(query, option), name, matches);
}

struct error *query_tracks(const struct query *query, const struct span_trace *trace, bool **wanted)
{
	*wanted = xcalloc(trace->track_count + 1, sizeof(**wanted));
	bool any = false;
	for (uint32_t i = 0; i < trace->track_count; i++) {
		AUTO_FREE char *label = span_track_label(trace, i);
		TRY(query_matches(query, &option_thread, label, &(*wanted)[i]));
		any |= (*wanted)[i];
	}
	/* Of two traces, one may well lack the thread. */
	if (any || !query_argument(query, &option_thread) || query_covers_both(query))
		return NULL;
	return error_new("no thread matches \"%s\"; list-spans shows their names",
			 query_text(query, &option_thread, ""));
}

struct error *query_span_names(const struct query *query, const struct span_trace *trace,
			       bool **wanted)
{
	*wanted = xcalloc(trace->names.count + 1, sizeof(**wanted));
	for (uint32_t id = 0; id < trace->names.count; id++)
		TRY(query_matches(query, &option_filter, names_text(&trace->names, id),
				  &(*wanted)[id]));
	return NULL;
}

bool has_links(const struct query *query)
{
	const struct span_trace *trace = query->captures[0]->data;
	return trace->link_count;
}

struct error *query_chains(const struct query *query, const struct span_view *view,
			   struct chains *chains)
{
	return chains_find(view, query_pattern(query, &option_last), chains);
}

struct error *query_some_chains(const struct query *query, const struct span_view *view,
				struct chains *chains)
{
	TRY(query_chains(query, view, chains));
	if (chains->channel_count)
		return NULL;
	if (view->trace->link_count && *query->workspace->times.text)
		return error_new("no chain of %s starts in %s; widen the range", view->label,
				 query->workspace->times.text);
	return error_new(
		view->trace->link_count
			? "no chain of %s has an end; last=REGEX names the spans that are"
			: "no span of %s is linked to another; give spans input and output "
			  "ids, or flows",
		view->label);
}
