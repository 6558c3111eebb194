#include "model/parts.h"

#include <inttypes.h>

void parts_deinit(struct parts *parts)
{
	frame_log_destroy(parts->frame_log);
	apitrace_profile_destroy(parts->profile);
	pipeline_destroy(parts->pipeline);
	span_trace_destroy(parts->spans);
	sched_trace_destroy(parts->sched);
	stacks_destroy(parts->stacks);
	strlist_deinit(&parts->warnings);
	*parts = (struct parts){ 0 };
}

static void set_extent(struct part_facts *facts, uint64_t count, const char *things)
{
	snprintf(facts->extent, sizeof(facts->extent), "%" PRIu64 " %s", count, things);
}

static bool frame_facts(const struct parts *parts, struct part_facts *facts)
{
	const struct frame_log *log = parts->frame_log;
	if (!log)
		return false;
	*facts = (struct part_facts){ !log->cut_off,
				      .times = { log->first_ns, log->last_ns, log->monotonic } };
	set_extent(facts, log->count, "frames");
	return true;
}

static bool call_facts(const struct parts *parts, struct part_facts *facts)
{
	if (!parts->profile)
		return false;
	const struct apitrace_facts *replay = &parts->profile->facts;
	*facts = (struct part_facts){ replay->complete };
	if (has_only_runs(parts->profile))
		set_extent(facts, replay->rendered_count,
			   replay->rendered_count == 1 ? "run" : "runs");
	else
		set_extent(facts, replay->frames, "frames");
	return true;
}

static bool pipeline_facts(const struct parts *parts, struct part_facts *facts)
{
	const struct pipeline *pipeline = parts->pipeline;
	if (!pipeline)
		return false;
	*facts = (struct part_facts){ pipeline->complete, !pipeline->element_count,
				      pipeline->times };
	if (pipeline->origin == ORIGIN_DOT)
		set_extent(facts, pipeline->element_count, "elements");
	else
		set_extent(facts, pipeline->records, "records");
	return true;
}

static bool span_facts(const struct parts *parts, struct part_facts *facts)
{
	const struct span_trace *trace = parts->spans;
	if (!trace)
		return false;
	bool monotonic = trace->source == SOURCE_TRACER && trace->events;
	*facts = (struct part_facts){ !trace->cut_off,
				      .times = { trace->first_ns, trace->last_ns, monotonic } };
	AUTO_FREE char *things = xasprintf("events in %" PRId64 " files", trace->files);
	bool of_markers = trace->source == SOURCE_MARKERS;
	set_extent(facts, trace->events,
		   of_markers	      ? "markers"
		   : trace->files > 1 ? things
				      : "events");
	facts->is_extra =
		of_markers && (parts->sched->switch_count || parts->sched->gpu_event_count);
	return true;
}

static bool sched_facts(const struct parts *parts, struct part_facts *facts)
{
	const struct sched_trace *trace = parts->sched;
	if (!trace)
		return false;
	*facts = (struct part_facts){ trace->complete,
				      .times = { trace->first_ns, trace->last_ns, trace->monotonic,
						 text_or(trace->clock, NULL) } };
	set_extent(facts, trace->event_count, "events");
	return true;
}

static bool stack_facts(const struct parts *parts, struct part_facts *facts)
{
	const struct stacks *stacks = parts->stacks;
	if (!stacks)
		return false;
	*facts = (struct part_facts){ !stacks->facts.cut_off, !stacks->weight };
	if (stacks->samples || !stacks->weight)
		set_extent(facts, stacks->samples, "samples");
	else
		set_extent(facts, stacks->weight, "in weight");
	return true;
}

const struct part_type part_types[PART_KINDS] = {
	[PART_FRAMES] = { "frames", "a log of frames", 0, frame_facts },
	[PART_CALLS] = { "apitrace", "a glretrace profile", PART_BIT(PART_FRAMES), call_facts },
	[PART_PIPELINE] = { "gstreamer", "a GStreamer trace or log", 0, pipeline_facts },
	[PART_SPANS] = { "spans", "a trace of spans", PART_BIT(PART_COUNTERS), span_facts },
	[PART_COUNTERS] = { "counters", "a trace of counters" },
	[PART_SCHED] = { "sched", "a kernel trace", PART_BIT(PART_GPU), sched_facts },
	[PART_GPU] = { "gpu", "a trace of GPU jobs" },
	[PART_STACKS] = { "stacks", "a recording of stacks", 0, stack_facts },
};

unsigned parts_stored(const struct parts *parts)
{
	unsigned set = 0;
	struct part_facts facts;
	for (enum part_kind kind = 0; kind < PART_KINDS; kind++) {
		if (part_types[kind].find_facts && part_types[kind].find_facts(parts, &facts))
			set |= PART_BIT(kind);
	}
	return set;
}

unsigned parts_with_guests(unsigned set)
{
	FOR_EACH_PART(kind, set)
		set |= part_types[kind].guests;
	return set;
}

enum part_kind part_host(unsigned stored, enum part_kind kind)
{
	FOR_EACH_PART(host, stored) {
		if (parts_with_guests(PART_BIT(host)) & PART_BIT(kind))
			return host;
	}
	return kind;
}

struct part_facts part_facts(const struct parts *parts, enum part_kind kind)
{
	struct part_facts facts = { 0 };
	const struct part_type *host = &part_types[part_host(parts_stored(parts), kind)];
	if (host->find_facts)
		host->find_facts(parts, &facts);
	return facts;
}
