#include "measures/pipeline/thread_spans.h"

#include "base/search.h"
#include "model/span_builder/builder.h"

static size_t readings_until(const struct series *series, int64_t ns)
{
	return SEARCH_FIRST(i, 0, series->count, series->readings[i].at_ns <= ns);
}

/* The latest push into @element from its own thread, within (@after_ns, @until_ns]; else NOT_SET.
 */
static int64_t find_arrival(const struct element *element, int64_t after_ns, int64_t until_ns)
{
	int64_t arrival_ns = after_ns;
	for (size_t i = 0; i < element->input_count; i++) {
		const struct pad *from = element->inputs[i]->from;
		size_t count = readings_until(&from->pushes, until_ns);
		if (count && !from->pulled && from->element->thread == element->thread)
			arrival_ns = MAX(arrival_ns, from->pushes.readings[count - 1].at_ns);
	}
	return arrival_ns > after_ns ? arrival_ns : NOT_SET;
}

static int64_t find_first_push(const struct element *element, int64_t from_ns, int64_t until_ns)
{
	for (size_t i = 0; i < element->pad_count; i++) {
		const struct series *pushes = &element->pads[i]->pushes;
		size_t next = readings_until(pushes, from_ns - 1);
		if (next < pushes->count)
			until_ns = MIN(until_ns, pushes->readings[next].at_ns);
	}
	return until_ns;
}

static int64_t value_at(const struct series *series, int64_t at_ns)
{
	struct series there = series_within(series, (struct window){ at_ns, at_ns });
	return there.count ? there.readings->value : 0;
}

static void add_calls(const struct element *element, struct span span, struct span_builder *builder)
{
	int64_t previous_ns = 0;
	for (size_t i = 0; i < element->work.count; i++) {
		struct reading call = element->work.readings[i];
		int64_t own_ns =
			sum_add(call.value, sum_add(value_at(&element->wait, call.at_ns),
						    value_at(&element->cpu_wait, call.at_ns)));
		int64_t arrival_ns = find_arrival(element, previous_ns, call.at_ns);
		span.end_ns = arrival_ns == NOT_SET
				      ? call.at_ns
				      : find_first_push(element, arrival_ns, call.at_ns);
		/* Also where records were lost, it is no longer than the plugin measured. */
		span.start_ns = MAX(span.end_ns - own_ns, MAX(arrival_ns, previous_ns));
		if (span.start_ns <= span.end_ns && span.end_ns <= SPAN_MAX_NS)
			builder_add_span(builder, span);
		previous_ns = call.at_ns;
	}
}

struct error *pipeline_thread_spans(const struct view *view, struct span_trace **out)
{
	const struct pipeline *pipeline = view->pipeline;
	SPAN_BUILDER(builder);
	uint32_t process = builder_process(&builder, (struct builder_key){ 0 });
	for (size_t i = 0; i < pipeline->element_count && pipeline->origin == ORIGIN_PLUGIN; i++) {
		const struct element *element = pipeline->elements[i];
		if (!element->thread || element->changed_thread)
			continue;
		uint32_t index =
			builder_track(&builder, process, (struct builder_key){ element->thread });
		struct span_track *track = &builder.trace->tracks[index];
		track->tid = (int64_t)element->thread;
		for (size_t at = 0; at < pipeline->thread_count; at++) {
			if (pipeline->threads[at]->id == track->tid)
				track->name = pipeline->threads[at]->name;
		}
		add_calls(element,
			  (struct span){ .name = builder_name(&builder, element->name),
					 .track = index },
			  &builder);
	}
	return builder_finish(&builder, out);
}
