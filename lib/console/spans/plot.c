#include "console/spans/commands.h"

static const struct command_option option_metric = {
	.name = "metric",
	.type = OPTION_CHOICE,
	.help = "of spans by name (the default), or end to end by channel",
	.choices = CHOICES("duration", "latency"),
};

void add_latency_samples(const struct query *query, const char *label, const struct view *view,
			 const struct chains *chains, struct sample_plot *plot)
{
	for (size_t i = 0; i < chains->channel_count; i++) {
		const struct channel *channel = &chains->channels[i];
		bool matches = query_wants(query, channel->name);
		struct samples *samples =
			sample_plot_series(plot, view->side, label, channel->name);
		for (size_t at = channel->begin; matches && at < channel->end; at++) {
			const struct chain *chain = &chains->items[at];
			samples_add(samples,
				    chain->starts_ns[LATENCY_END_TO_END] - view->window.origin_ns,
				    chain_latency(chain, LATENCY_END_TO_END));
		}
	}
}

static struct error *add_durations(const struct query *query, const char *label,
				   const struct view *view, struct sample_plot *plot)
{
	const struct span_trace *trace = view->spans;
	SPAN_CHOICE(choice);
	TRY(query_span_choice(query, trace, &choice));
	size_t first = plot->count;
	for (uint32_t id = 0; id < trace->names.count; id++)
		sample_plot_series(plot, view->side, label, names_text(&trace->names, id));
	for (size_t i = 0; i < trace->span_count; i++) {
		const struct span *span = span_at(trace, i);
		if (span_is_chosen(view, span, &choice) && !trace->tracks[span->track].is_summary)
			samples_add(&plot->series[first + span->name],
				    span->start_ns - view->window.origin_ns, span_duration(span));
	}
	return NULL;
}

static struct error *add_series(const struct query *query, struct sample_plot *plot)
{
	bool of_chains = query_integer(query, &option_metric, 0);
	plot->what = of_chains ? "end-to-end latency" : "span duration";
	plot->advice =
		of_chains ? "chain-latency lists the channels" : "show-spans lists the names";
	FOR_EACH_VIEW(view, &query->views) {
		const char *label = query_covers_both(query) ? view->label : NULL;
		CHAINS(chains);
		TRY(of_chains ? query_some_chains(query, view, &chains)
			      : add_durations(query, label, view, plot));
		add_latency_samples(query, label, view, &chains, plot);
	}
	return NULL;
}

const struct contribution spans_plot = {
	.series = add_series,
	.options = OPTIONS(&option_filter, &option_metric, &option_thread, &option_last),
};
