#include "console/pipeline/commands.h"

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

static void add_series(const struct query *query, const struct view *view, const char *name,
		       const struct series *series, struct sample_plot *plot)
{
	struct series part = series_within(series, view->window);
	if (!part.count || !query_wants(query, name))
		return;
	struct samples *samples = sample_plot_series(
		plot, view->side, query_covers_both(query) ? view->label : NULL, name);
	for (size_t i = 0; i < part.count; i++)
		samples_add(samples, part.readings[i].at_ns - view->window.origin_ns,
			    part.readings[i].value);
}

static struct error *gather(const struct query *query, const struct view *view,
			    enum plotted plotted, struct sample_plot *plot)
{
	const struct pipeline *pipeline = view->pipeline;
	for (size_t i = 0; plotted == OF_ELEMENTS && i < pipeline->element_count; i++)
		add_series(query, view, pipeline->elements[i]->name, &pipeline->elements[i]->work,
			   plot);
	for (size_t i = 0; plotted == OF_ROUTES && i < pipeline->route_count; i++) {
		const struct latency_route *route = pipeline->routes[i];
		AUTO_FREE char *name =
			xasprintf("%s to %s", route->origin->element->name, route->sink->name);
		add_series(query, view, name, &route->latency, plot);
	}
	for (size_t i = 0; i < pipeline->pad_count; i++) {
		const struct pad *pad = pipeline->pads[i];
		if (plotted == OF_QUEUES && pad->element->role == ROLE_QUEUE)
			add_series(query, view, pad->label, &pad->held, plot);
		if (plotted != OF_PADS)
			continue;
		CLEANUP(series_deinit) struct series intervals = { 0 };
		TRY(pad_intervals(pad, &intervals));
		add_series(query, view, pad->label, &intervals, plot);
	}
	return NULL;
}

static struct error *gather_all(const struct query *query, struct sample_plot *plot)
{
	enum plotted plotted = query_integer(query, &option_metric, OF_ELEMENTS);
	plot->what = metrics[plotted].what;
	plot->advice = metrics[plotted].advice;
	FOR_EACH_VIEW(view, &query->views)
		TRY(gather(query, view, plotted, plot));
	return NULL;
}

const struct contribution pipeline_plot = {
	.series = gather_all,
	.options = OPTIONS(&option_filter, &option_metric),
	.shows = has_records,
};
