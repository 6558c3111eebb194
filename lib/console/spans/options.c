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

void span_choice_deinit(struct span_choice *choice)
{
	free(choice->tracks);
	free(choice->names);
}

struct error *query_span_choice(const struct query *query, const struct span_trace *trace,
				struct span_choice *choice)
{
	choice->names = xcalloc(trace->names.count + 1, sizeof(bool));
	for (uint32_t id = 0; id < trace->names.count; id++)
		choice->names[id] = query_wants(query, names_text(&trace->names, id));
	choice->tracks = xcalloc(trace->track_count + 1, sizeof(bool));
	bool any = false;
	for (uint32_t i = 0; i < trace->track_count; i++) {
		AUTO_FREE char *label = span_track_label(trace, i);
		choice->tracks[i] = query_matches(query, &option_thread, label);
		any |= choice->tracks[i];
	}
	/* Of two traces, one may well lack the thread. */
	if (any || !query_argument(query, &option_thread) || query_covers_both(query))
		return NULL;
	return error_new("no thread matches \"%s\"; list-spans shows their names",
			 query_text(query, &option_thread, ""));
}

bool has_links(const struct view *view)
{
	return view->spans->link_count;
}

struct error *query_chains(const struct query *query, const struct view *view,
			   struct chains *chains)
{
	const struct argument *last = query_argument(query, &option_last);
	return chains_find(view, last ? last->pattern : NULL, chains);
}

struct error *query_some_chains(const struct query *query, const struct view *view,
				struct chains *chains)
{
	TRY(query_chains(query, view, chains));
	if (chains->channel_count)
		return NULL;
	if (view->spans->link_count && *query->workspace->times.text)
		return error_new("no chain of %s starts in %s; widen the range", view->label,
				 query->workspace->times.text);
	return error_new(
		view->spans->link_count
			? "no chain of %s has an end; last=REGEX names the spans that are"
			: "no span of %s is linked to another; give spans input and output "
			  "ids, or flows",
		view->label);
}
