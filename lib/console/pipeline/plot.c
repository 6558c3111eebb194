#include "console/pipeline/commands.h"

#include "console/sample_plot.h"

enum plotted {
	OF_ELEMENTS,
	OF_ROUTES,
	OF_QUEUES,
	OF_PADS,
};

static const struct command_option option_metric = {
	.name = "metric",
	.type = OPTION_CHOICE,
	.help = "of elements (the default), paths, queues or pads",
	.choices = CHOICES("duration", "latency", "wait", "interval"),
};

static const struct {
	const char *what, *advice;
} metrics[] = {
	[OF_ELEMENTS] = { "processing time", "show-elements lists what was recorded" },
	[OF_ROUTES] = { "latency from source to sink", "show-latency lists what was recorded" },
	[OF_QUEUES] = { "wait in a queue", "show-queues lists what was recorded" },
	[OF_PADS] = { "interval between buffers", "show-pads lists what was recorded" },
};

struct gatherer {
	const struct query *query;
	int side;
	struct pipeline_view view;
	struct sample_plot *plot;
};

static struct error *add_series(const struct gatherer *gatherer, const char *name,
				const struct series *series)
{
	const struct pipeline_view *view = &gatherer->view;
	bool matches;
	TRY(pattern_match(query_selection(gatherer->query).filter, name, &matches));
	struct series part = series_within(series, view->window);
	if (!matches || !part.count)
		return NULL;
	struct samples *samples =
		sample_plot_series(gatherer->plot, gatherer->side,
				   query_covers_both(gatherer->query) ? view->label : NULL, name);
	for (const struct reading *reading = part.readings; reading < part.readings + part.count;
	     reading++)
		samples_add(samples, reading->at_ns - view->window.origin_ns, reading->value);
	return NULL;
}

static struct error *gather(const struct gatherer *gatherer, enum plotted plotted)
{
	const struct pipeline *pipeline = gatherer->view.pipeline;
	for (size_t i = 0; plotted == OF_ELEMENTS && i < pipeline->element_count; i++)
		TRY(add_series(gatherer, pipeline->elements[i]->name,
			       &pipeline->elements[i]->work));
	for (size_t i = 0; plotted == OF_ROUTES && i < pipeline->route_count; i++) {
		const struct latency_route *route = pipeline->routes[i];
		AUTO_FREE char *name =
			xasprintf("%s to %s", route->origin->element->name, route->sink->name);
		TRY(add_series(gatherer, name, &route->latency));
	}
	for (size_t i = 0; i < pipeline->pad_count; i++) {
		const struct pad *pad = pipeline->pads[i];
		if (plotted == OF_QUEUES && pad->element->role == ROLE_QUEUE)
			TRY(add_series(gatherer, pad->label, &pad->held));
		if (plotted != OF_PADS)
			continue;
		CLEANUP(series_deinit) struct series intervals = { 0 };
		TRY(pad_intervals(pad, &intervals));
		TRY(add_series(gatherer, pad->label, &intervals));
	}
	return NULL;
}

static struct error *run(const struct query *query, struct report *report)
{
	enum plotted plotted = query_integer(query, &option_metric, OF_ELEMENTS);
	SAMPLE_PLOT(plot, metrics[plotted].what);
	FOR_EACH_SIDE(side, query) {
		struct gatherer gatherer = { query, side, .plot = &plot };
		TRY(query_pipeline_view(query, side, &gatherer.view));
		TRY(gather(&gatherer, plotted));
	}
	return query_plot_samples(query, &plot, metrics[plotted].advice, report);
}

const struct command pipeline_plot_command = {
	.name = "plot",
	.summary = "plot durations or latencies: over time, as a CDF or histogram",
	.help = PLOT_HELP,
	.options = OPTIONS(&option_filter, &option_plot_kind, &option_metric, PLOT_OPTIONS),
	.captures = 1,
	.run = run,
	.question = ASKS_PLOT,
	.applies = has_records,
};
