#include "console/spans/commands.h"

static const struct command_option option_metric = {
	.name = "metric",
	.type = OPTION_CHOICE,
	.help = "of spans by name (the default), or end to end by channel",
	.choices = CHOICES("duration", "latency"),
};

struct error *add_latency_samples(const struct query *query, int side, const char *label,
				  const struct span_view *view, const struct chains *chains,
				  struct sample_plot *plot)
{
	for (size_t i = 0; i < chains->channel_count; i++) {
		const struct channel *channel = &chains->channels[i];
		bool matches;
		TRY(query_matches(query, &option_filter, channel->name, &matches));
		struct samples *samples = sample_plot_series(plot, side, label, channel->name);
		for (size_t at = channel->begin; matches && at < channel->end; at++) {
			const struct chain *chain = &chains->items[at];
			samples_add(samples,
				    chain->starts_ns[LATENCY_END_TO_END] - view->window.origin_ns,
				    chain_latency(chain, LATENCY_END_TO_END));
		}
	}
	return NULL;
}

static struct error *add_durations(const struct query *query, int side, const char *label,
				   const struct span_view *view, struct sample_plot *plot)
{
	const struct span_trace *trace = view->trace;
	AUTO_FREE bool *tracks = NULL;
	AUTO_FREE bool *names = NULL;
	TRY(query_tracks(query, trace, &tracks));
	TRY(query_span_names(query, trace, &names));
	size_t first = plot->count;
	for (uint32_t id = 0; id < trace->names.count; id++)
		sample_plot_series(plot, side, label, names_text(&trace->names, id));
	for (size_t i = 0; i < trace->span_count; i++) {
		const struct span *span = span_at(trace, i);
		if (span_is_chosen(view, span, names, tracks) &&
		    !trace->tracks[span->track].is_summary)
			samples_add(&plot->series[first + span->name],
				    span->start_ns - view->window.origin_ns, span_duration(span));
	}
	return NULL;
}

static struct error *run(const struct query *query, struct report *report)
{
	struct span_sides sides;
	TRY(query_span_sides(query, &sides));
	bool of_chains = query_integer(query, &option_metric, 0);
	SAMPLE_PLOT(plot, of_chains ? "end-to-end latency" : "span duration");
	for (size_t i = 0; i < sides.count; i++) {
		const struct span_view *view = &sides.views[i];
		const char *label = sides.count > 1 ? view->label : NULL;
		CHAINS(chains);
		if (of_chains)
			TRY(query_some_chains(query, view, &chains));
		TRY(of_chains ? add_latency_samples(query, sides.sides[i], label, view, &chains,
						    &plot)
			      : add_durations(query, sides.sides[i], label, view, &plot));
	}
	return query_plot_samples(query, &plot,
				  of_chains ? "chain-latency lists the channels"
					    : "show-spans lists the names",
				  report);
}

const struct command spans_plot_command = {
	.name = "plot",
	.summary = "plot durations or latencies: over time, as a CDF or histogram",
	.help = PLOT_HELP,
	.options = OPTIONS(&option_filter, &option_plot_kind, &option_metric, &option_thread,
			   &option_last, PLOT_OPTIONS),
	.captures = 1,
	.run = run,
	.question = ASKS_PLOT,
};
