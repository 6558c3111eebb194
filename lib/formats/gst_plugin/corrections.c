#include "formats/gst_plugin/corrections.h"

#include "base/text.h"

static bool is_one_of(const struct element *element, const char *const *endings)
{
	while (*endings && !text_ends_with(text_or(element->factory, ""), *endings))
		endings++;
	return *endings;
}

#define IS_ONE_OF(element, ...) is_one_of(element, (const char *const[]){ __VA_ARGS__, NULL })

/* As the RTP session in an rtspsrc is over TCP: its bin hands it packets without a push. */
static bool is_entry(const struct element *element)
{
	if (element->role != ROLE_OTHER || element_is_fed(element))
		return false;
	for (size_t i = 0; i < element->pad_count; i++) {
		if (element->pads[i]->pushes.count)
			return true;
	}
	return false;
}

static struct error *count_only_cpu_as_work(struct element *element)
{
	struct series *work = &element->work, *cpu = &element->cpu, *wait = &element->wait;
	for (size_t i = 0; cpu->count && i < work->count; i++) {
		struct reading *call = &work->readings[i];
		int64_t cpu_ns =
			MIN(cpu->readings[series_nearest(cpu, call->at_ns)].value, call->value);
		TRY(series_add(wait, call->at_ns, call->value - cpu_ns));
		call->value = cpu_ns;
	}
	series_sort(wait);
	for (size_t i = 0; i < MIN(work->total_count, MIN(cpu->total_count, wait->total_count));
	     i++) {
		wait->totals[i].sum =
			sum_add(wait->totals[i].sum, work->totals[i].sum - cpu->totals[i].sum);
		work->totals[i].sum = cpu->totals[i].sum;
		work->totals[i].max = 0;
	}
	return NULL;
}

/* Marks, by index, what the elements that @is_start picks feed, and themselves. */
static bool *mark_downstream(const struct pipeline *pipeline,
			     bool (*is_start)(const struct element *element))
{
	bool *marks = xcalloc(pipeline->element_count + 1, sizeof(*marks));
	AUTO_FREE const struct element **found =
		xcalloc(pipeline->element_count + 1, sizeof(*found));
	size_t count = 0;
	for (size_t i = 0; i < pipeline->element_count; i++) {
		marks[i] = is_start(pipeline->elements[i]);
		if (marks[i])
			found[count++] = pipeline->elements[i];
	}
	for (size_t next = 0; next < count; next++) {
		for (size_t i = 0; i < found[next]->pad_count; i++) {
			const struct pad_link *link = found[next]->pads[i]->link;
			if (link && !marks[link->to->index]) {
				marks[link->to->index] = true;
				found[count++] = link->to;
			}
		}
	}
	return marks;
}

static bool restarts_timestamps(const struct element *element)
{
	return IS_ONE_OF(element, "mpegtsmux", "atscmux");
}

/* Version 1 matched the outputs of such a muxer to inputs that were older by the shift. */
static void forget_wrong_parents(struct pipeline *pipeline)
{
	AUTO_FREE bool *after = mark_downstream(pipeline, restarts_timestamps);
	for (size_t i = 0; i < pipeline->pad_count; i++) {
		struct pad *pad = pipeline->pads[i];
		if (restarts_timestamps(pad->element))
			pad->held.count = pad->parent_count = 0;
	}
	for (size_t i = 0; i < pipeline->route_count; i++) {
		struct latency_route *route = pipeline->routes[i];
		if (after[route->sink->index] && !after[route->origin->element->index])
			route->latency.count = route->arrival_count = 0;
	}
}

static bool is_depayloader(const struct element *element)
{
	return IS_ONE_OF(element, "depay");
}

/* Version 1 called all that a decoder drops late, though after a lost packet it may be unusable. */
static void doubt_drop_reasons(struct pipeline *pipeline)
{
	AUTO_FREE bool *after = mark_downstream(pipeline, is_depayloader);
	for (size_t i = 0; i < pipeline->element_count; i++) {
		struct element *element = pipeline->elements[i];
		if (after[i] && element->role == ROLE_OTHER) {
			element->drops[DROP_UNKNOWN] = element->drops[DROP_LATE];
			element->drops[DROP_LATE] = (struct series){ 0 };
		}
	}
}

static struct error *correct_version_1(struct pipeline *pipeline)
{
	for (size_t i = 0; i < pipeline->element_count; i++) {
		struct element *element = pipeline->elements[i];
		element->application = IS_ONE_OF(element, "appsrc", "appsink");
		element->takes_unseen = IS_ONE_OF(element, "appsink");
		element->receives |=
			IS_ONE_OF(element, "appsrc", "shmsrc", "fdsrc", "udpsrc", "srtsrc",
				  "clientsrc", "serversrc", "httpsrc", "rtmpsrc", "rtmp2src");
		/* It took their waiting for input to be work. */
		if (element->receives ||
		    (element->input_count == 1 && IS_ONE_OF(element, "mux", "mixer", "compositor")))
			TRY(count_only_cpu_as_work(element));
	}
	forget_wrong_parents(pipeline);
	doubt_drop_reasons(pipeline);
	return NULL;
}

struct error *plugin_records_correct(struct pipeline *pipeline)
{
	for (size_t i = 0; i < pipeline->element_count; i++)
		pipeline->elements[i]->receives |= is_entry(pipeline->elements[i]);
	/* A push out of an origin into a sink is one instant: its latency is no measurement. */
	for (size_t i = 0; i < pipeline->route_count; i++) {
		struct latency_route *route = pipeline->routes[i];
		if (!series_sums(&route->latency, (struct window){ 0, SUM_LIMIT }).max)
			route->latency.count = 0;
	}
	return pipeline->is_version_1 ? correct_version_1(pipeline) : NULL;
}
