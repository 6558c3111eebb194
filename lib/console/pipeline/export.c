/*
 * Each src pad gets a track, with a span for each buffer's stay in the element, and an arrow leads
 * from each span to the next of the same data. Stays overlap in a queue, and spans on a track may
 * not: there the track shows the push alone, and the stay is an async span beside it.
 */
#include "console/pipeline/commands.h"

#include "base/clock.h"

#define PID 1
#define CATEGORY "buffer"

struct element_track {
	struct chrome_track id;
	struct series spans; /* when each ends, and how long it is */
};

struct pipeline_exporter {
	const struct view *view;
	struct chrome_trace *trace;
	struct element_track *tracks; /* by pad */
	struct export *counts;
	int64_t last_tid;
};

static void exporter_deinit(struct pipeline_exporter *exporter)
{
	for (size_t i = 0; i < exporter->view->pipeline->pad_count; i++)
		series_deinit(&exporter->tracks[i].spans);
	free(exporter->tracks);
}

static struct chrome_event event_of(const struct pipeline_exporter *exporter,
				    struct chrome_track track, const char *name,
				    struct reading span)
{
	return (struct chrome_event){ track, name, CATEGORY,
				      span.at_ns - span.value - exporter->view->window.origin_ns,
				      span.value };
}

/* The width of a push whose stay is not drawn. A log dates it late, by the time it takes to log. */
static int64_t push_ns(const struct pipeline_exporter *exporter)
{
	return exporter->view->pipeline->origin == ORIGIN_LOG ? 200 * NS_PER_US : NS_PER_US;
}

static struct error *add_spans(struct pipeline_exporter *exporter, const struct pad *pad)
{
	struct element_track *track = &exporter->tracks[pad->index];
	struct window window = exporter->view->window;
	bool has_stays = pad->held.count;
	struct series stays = series_within(has_stays ? &pad->held : &pad->pushes, window);
	if (!stays.count)
		return NULL;
	track->id = (struct chrome_track){ PID, ++exporter->last_tid };
	chrome_trace_thread(exporter->trace, track->id, pad->label);
	int64_t free_from_ns = window.origin_ns;
	for (size_t i = 0; i < stays.count && chrome_trace_ok(exporter->trace); i++) {
		struct reading stay = stays.readings[i], span = stay;
		int64_t room_ns = stay.at_ns - free_from_ns;
		stay.value = MIN(stay.value, stay.at_ns - window.origin_ns);
		bool aside =
			has_stays && (pad->element->role == ROLE_QUEUE || stay.value > room_ns);
		span.value = MIN(has_stays && !aside ? stay.value : push_ns(exporter), room_ns);
		struct chrome_event event = event_of(exporter, track->id, pad->element->name, span);
		chrome_trace_span(exporter->trace, &event);
		if (aside) {
			event = event_of(exporter, track->id, pad->element->name, stay);
			chrome_trace_async(exporter->trace, &event);
		}
		TRY(series_add(&track->spans, span.at_ns, span.value));
		free_from_ns = span.at_ns;
		exporter->counts->spans++;
	}
	return NULL;
}

/* From the push into @element that is nearest to @arrival_ns. */
static void add_flow(struct pipeline_exporter *exporter, const struct element *element,
		     int64_t arrival_ns, struct chrome_track to, struct reading span)
{
	const struct element_track *from = NULL;
	struct reading push = { 0 };
	if (arrival_ns < exporter->view->window.first_ns)
		return;
	for (size_t i = 0; i < element->input_count; i++) {
		const struct element_track *input =
			&exporter->tracks[element->inputs[i]->from->index];
		if (!input->spans.count)
			continue;
		struct reading near =
			input->spans.readings[series_nearest(&input->spans, arrival_ns)];
		if (!from || llabs(near.at_ns - arrival_ns) < llabs(push.at_ns - arrival_ns)) {
			from = input;
			push = near;
		}
	}
	if (!from || push.at_ns - push.value > span.at_ns - span.value)
		return;
	struct chrome_event start = event_of(exporter, from->id, CATEGORY, push);
	struct chrome_event end = event_of(exporter, to, CATEGORY, span);
	chrome_trace_flow(exporter->trace, &start, FLOW_START, ++exporter->counts->flows);
	chrome_trace_flow(exporter->trace, &end, FLOW_END, exporter->counts->flows);
}

static void add_flows(struct pipeline_exporter *exporter, const struct pad *pad,
		      const struct series *stays)
{
	const struct element_track *track = &exporter->tracks[pad->index];
	struct series part = series_within(stays, exporter->view->window);
	for (size_t i = 0; track->spans.count && i < part.count && chrome_trace_ok(exporter->trace);
	     i++) {
		struct reading stay = part.readings[i];
		add_flow(exporter, pad->element, stay.at_ns - stay.value, track->id,
			 track->spans.readings[series_nearest(&track->spans, stay.at_ns)]);
	}
}

/* A sink pushes nothing, so its stays come from the latencies: once, however many paths end there.
 */
static void add_sink(struct pipeline_exporter *exporter, const struct element *sink)
{
	const struct pipeline *pipeline = exporter->view->pipeline;
	const struct latency_route *route = NULL;
	for (size_t i = 0; i < pipeline->route_count; i++) {
		const struct latency_route *each = pipeline->routes[i];
		if (each->sink == sink && (!route || each->latency.count > route->latency.count))
			route = each;
	}
	if (!route)
		return;
	bool timed = route->in_sink.count;
	struct window window = exporter->view->window;
	struct series ends = series_within(timed ? &route->in_sink : &route->latency, window);
	struct chrome_track track = { PID, ++exporter->last_tid };
	chrome_trace_thread(exporter->trace, track, sink->name);
	for (size_t i = 0; i < ends.count && chrome_trace_ok(exporter->trace); i++) {
		struct reading span = ends.readings[i];
		int64_t arrival_ns = span.at_ns - (timed ? span.value : 0);
		span.value = MIN(timed ? span.value : push_ns(exporter),
				 span.at_ns - (i ? ends.readings[i - 1].at_ns : window.origin_ns));
		struct chrome_event event = event_of(exporter, track, sink->name, span);
		chrome_trace_span(exporter->trace, &event);
		add_flow(exporter, sink, arrival_ns, track, span);
		exporter->counts->spans++;
	}
}

static void add_counter(struct pipeline_exporter *exporter, const char *name, const char *key,
			const struct series *series, double divisor)
{
	struct series part = series_within(series, exporter->view->window);
	for (size_t i = 0; i < part.count && chrome_trace_ok(exporter->trace); i++) {
		const struct chrome_arg args[] = {
			{ key, cell_real((double)part.readings[i].value / divisor) }, { 0 }
		};
		struct chrome_event event =
			event_of(exporter, (struct chrome_track){ PID, 1 }, name,
				 (struct reading){ part.readings[i].at_ns });
		event.args = args;
		chrome_trace_counter(exporter->trace, &event);
		exporter->counts->counter_samples++;
	}
}

static struct error *add_all(struct pipeline_exporter *exporter)
{
	const struct pipeline *pipeline = exporter->view->pipeline;
	chrome_trace_process(exporter->trace, PID, text_or(pipeline->program, "GStreamer"));
	AUTO_FREE const struct element **order = elements_in_flow_order(pipeline);
	for (const struct element **element = order; *element; element++) {
		for (size_t i = 0; i < (*element)->pad_count; i++) {
			const struct pad *pad = (*element)->pads[i];
			TRY(add_spans(exporter, pad));
			add_flows(exporter, pad, &pad->held);
			add_flows(exporter, pad, &pad->joined);
			add_counter(exporter, pad->label, "buffers", &pad->levels[LEVEL_BUFFERS],
				    1);
		}
		if ((*element)->role == ROLE_SINK)
			add_sink(exporter, *element);
	}
	for (size_t i = 0; i < pipeline->thread_count; i++)
		add_counter(exporter, pipeline->threads[i]->name, "load_pct",
			    &pipeline->threads[i]->load, MILLION);
	for (size_t i = 0; i < pipeline->cpu_count; i++)
		add_counter(exporter, pipeline->cpus[i]->name, "load_pct", &pipeline->cpus[i]->load,
			    MILLION);
	return NULL;
}

static struct error *add_tracks(const struct query *query, struct export *export)
{
	const struct view *view = query_first_view(query);
	const struct pipeline *pipeline = view->pipeline;
	CLEANUP(exporter_deinit)
	struct pipeline_exporter exporter = {
		view, export->out, xcalloc(pipeline->pad_count + 1, sizeof(struct element_track)),
		export
	};
	TRY(add_all(&exporter));
	for (size_t i = 0; i < pipeline->element_count && pipeline->origin == ORIGIN_PLUGIN; i++)
		export_add_thread(export, (int64_t)pipeline->elements[i]->thread);
	export->advice = "record it with the interlatency tracer";
	if (!export->flows)
		pipeline_note_missing(view, "paths of buffers", "interlatency", "interlatency",
				      export->remarks);
	else if (pipeline->lost)
		report_warning(
			export->remarks,
			"records were lost, so flows next to a gap may join the wrong buffers");
	return NULL;
}

const struct contribution pipeline_export = {
	.tracks = add_tracks,
	.help = "Each pad is a track, with a span for each buffer's stay in the element. Flows\n"
		"follow a buffer from its source to the sinks. Queue levels and loads are counters.",
	.shows = has_records,
};
