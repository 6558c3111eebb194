#include "formats/spans/commands/commands.h"

const struct command_option option_span_filter = {
	.name = "f",
	.type = OPTION_PATTERN,
	.argument = "REGEX",
	.help = "only those with a match in their name",
};
const struct command_option option_thread = {
	.name = "thread",
	.type = OPTION_PATTERN,
	.argument = "REGEX",
	.help = "only threads and tracks with a match in their name",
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
};
const struct command_option option_frame = {
	.name = "frame",
	.type = OPTION_INTEGER,
	.argument = "N",
	.help = "only this frame of each channel, from 0",
	.positional = true,
};

static const char *label_of(const struct query *query, int side)
{
	const struct capture *capture = query->captures[side], *other = query->captures[!side];
	const char *directory = query->workspace->operands[side].run_directory;
	if (directory)
		return directory;
	return other && !strcmp(other->label, capture->label) ? capture->path : capture->label;
}

struct error *query_span_sides(const struct query *query, struct span_sides *sides)
{
	*sides = (struct span_sides){ 0 };
	for (int side = 0; side < 2 && query->captures[side]; side++) {
		if (query_side(query) == !side)
			continue;
		struct span_view *view = &sides->views[sides->count];
		*view = (struct span_view){ query->captures[side]->data, label_of(query, side) };
		sides->sides[sides->count++] = side;
		TRY(query_window(query, side, &view->window));
	}
	return NULL;
}

struct error *query_matches(const struct query *query, const struct command_option *option,
			    const char *name, bool *matches)
{
	const struct argument *given = query_argument(query, option);
	return pattern_match(given ? given->pattern : NULL, name, matches);
}

struct error *query_tracks(const struct query *query, const struct span_trace *trace, bool **wanted)
{
	*wanted = xcalloc(trace->track_count + 1, sizeof(**wanted));
	for (uint32_t i = 0; i < trace->track_count; i++) {
		AUTO_FREE char *label = span_track_label(trace, i);
		TRY(query_matches(query, &option_thread, label, &(*wanted)[i]));
	}
	return NULL;
}

struct error *query_chains(const struct query *query, const struct span_view *view,
			   struct chains *chains)
{
	const struct argument *last = query_argument(query, &option_last);
	return chains_find(view, last ? last->pattern : NULL, chains);
}

struct error *query_some_chains(const struct query *query, const struct span_view *view,
				struct chains *chains)
{
	TRY(query_chains(query, view, chains));
	if (chains->channel_count)
		return NULL;
	return error_new(
		view->trace->link_count
			? "no chain of %s has an end; last=REGEX names the spans that are"
			: "no span of %s is linked to another; give spans input and output "
			  "ids, or flows",
		view->label);
}

struct table *report_sided_table(struct report *report, const struct table_schema *schema,
				 const struct span_sides *sides)
{
	struct table *table = report_table(report, schema);
	table->columns[0].audience = sides->count > 1 ? FOR_ALL : FOR_PROGRAMS;
	return table;
}
