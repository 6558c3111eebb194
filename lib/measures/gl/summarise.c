/* Run summaries from one scan. Each Rendered line ends a run. */
#include "measures/gl/summarise.h"

#include "base/text.h"
#include "formats/apitrace/scan.h"
#include "measures/gl/call_totals.h"
#include "measures/gl/frames.h"
#include "stats/percentile.h"

#include <inttypes.h>

struct streamed_run {
	struct call_total *calls; /* by name */
	size_t name_count;
	int64_t *frame_ns;
	size_t frame_count;
	int64_t implausible_rows;
};

/* A GPU time that only the end of the file can judge. */
struct doubt {
	size_t run;
	uint32_t name;
	int64_t gpu_ns;
};

struct summary_stream {
	struct streamed_run *runs; /* the last one is open */
	size_t run_count;
	struct doubt *doubts;
	size_t doubt_count;
	int64_t largest_start, frame_end_ns, high_water_ns, finished_ns;
	bool by_finish; /* the open run's frame times */
	double magnitude_ns;
};

static void stream_deinit(struct summary_stream *stream)
{
	for (size_t i = 0; i < stream->run_count; i++) {
		free(stream->runs[i].calls);
		free(stream->runs[i].frame_ns);
	}
	free(stream->runs);
	free(stream->doubts);
}

static struct error *add_time(struct summary_stream *stream, struct clock_total *total, int64_t ns)
{
	stream->magnitude_ns += fabs((double)ns);
	if (stream->magnitude_ns > MAX_SUM_NS)
		return sums_too_large();
	clock_total_add(total, ns);
	return NULL;
}

static struct error *add_row(struct summary_stream *stream, struct streamed_run *run,
			     const struct apitrace_row *row)
{
	while (row->name >= run->name_count)
		(void)ARRAY_PUSH(run->calls, run->name_count);
	struct call_total *call = &run->calls[row->name];
	call->count++;
	stream->largest_start = MAX(stream->largest_start, MAX(row->cpu_start, row->gpu_start));
	stream->frame_end_ns = MAX(stream->frame_end_ns, call_end_ns(row->cpu_start, row->cpu_ns));
	if (apitrace_row_has_cpu(row))
		TRY(add_time(stream, &call->clocks[CPU], row->cpu_ns));
	if (row->gpu_ns < 0 || row->gpu_ns > stream->largest_start)
		*ARRAY_PUSH(stream->doubts, stream->doubt_count) =
			(struct doubt){ stream->run_count - 1, row->name, row->gpu_ns };
	else if (apitrace_row_has_gpu(row))
		TRY(add_time(stream, &call->clocks[GPU], row->gpu_ns));
	return NULL;
}

static void add_frame(struct streamed_run *run, int64_t ns)
{
	if (ns > 0)
		*ARRAY_PUSH(run->frame_ns, run->frame_count) = ns;
}

static void add_finish(struct summary_stream *stream, struct streamed_run *run, int64_t finished_ns)
{
	if (!stream->by_finish) {
		free(TAKE(run->frame_ns));
		run->frame_count = 0;
	} else if (stream->finished_ns > 0 && finished_ns > 0) {
		add_frame(run, finished_ns - stream->finished_ns);
	}
	stream->by_finish = true;
	stream->finished_ns = finished_ns;
}

static struct error *take_event(struct summary_stream *stream, const struct apitrace_event *event)
{
	struct streamed_run *run = &stream->runs[stream->run_count - 1];
	if (event->kind == APITRACE_ROWS) {
		for (size_t i = 0; i < event->count; i++)
			TRY(add_row(stream, run, &event->rows[i]));
	} else if (event->kind == APITRACE_FRAME_END && !stream->by_finish) {
		add_frame(run, cpu_span_advance(&stream->high_water_ns, stream->frame_end_ns));
		stream->frame_end_ns = 0;
	} else if (event->kind == APITRACE_FRAME_FINISHED) {
		add_finish(stream, run, event->finished_ns);
	} else if (event->kind == APITRACE_RENDERED) {
		(void)ARRAY_PUSH(stream->runs, stream->run_count);
		stream->by_finish = false;
	}
	return NULL;
}

static struct error *settle_doubts(struct summary_stream *stream,
				   const struct apitrace_facts *facts)
{
	for (size_t i = 0; i < stream->doubt_count; i++) {
		const struct doubt *doubt = &stream->doubts[i];
		struct streamed_run *run = &stream->runs[doubt->run];
		if (apitrace_gpu_is_plausible(facts, doubt->gpu_ns))
			TRY(add_time(stream, &run->calls[doubt->name].clocks[GPU], doubt->gpu_ns));
		else
			run->implausible_rows++;
	}
	return NULL;
}

static void add_duration(struct run_summary *run, const char *name, int64_t ns)
{
	run_summary_add_metric(run, (struct metric){ name, "ns", false, (double)ns });
}

static void fill_run(struct run_summary *run, struct streamed_run *from, const struct names *names)
{
	struct call_totals totals = { .names = names,
				      .calls = from->calls,
				      .count = from->name_count };
	call_totals_sum(&totals);
	for (enum clock clock = CPU; clock < CLOCKS; clock++) {
		if (!totals.all.clocks[clock].samples)
			continue;
		add_duration(run, clock == CPU ? "cpu_total_ns" : "gpu_total_ns",
			     totals.all.clocks[clock].total_ns);
		*ARRAY_PUSH(run->breakdowns, run->breakdown_count) =
			call_totals_breakdown(&totals, clock);
	}
	run->frame_ns = TAKE(from->frame_ns);
	run->frame_count = from->frame_count;
	if (run->frame_count) {
		AUTO_FREE int64_t *times = xcalloc(run->frame_count, sizeof(*times));
		memcpy(times, run->frame_ns, run->frame_count * sizeof(*times));
		add_duration(run, "frame_p50_ns", percentile_select(times, run->frame_count, 50));
		add_duration(run, "frame_p99_ns", percentile_select(times, run->frame_count, 99));
	}
	run_summary_add_loss(run, (struct loss){ "implausible_gpu_rows", from->implausible_rows,
						 .is_routine = true });
}

/* A profile of several passes has the Rendered line of its "fps" pass, if it had one. */
static bool fps_is_profiled(const struct apitrace_facts *facts)
{
	for (size_t i = 0; i < facts->key_count; i++) {
		if (!strcmp(facts->keys[i].key, "PASS") && text_after(facts->keys[i].value, "fps "))
			return false;
	}
	return facts->has_header || facts->metric_table;
}

static void add_rendered(struct summary *summary, struct run_summary *run,
			 const struct apitrace_facts *facts,
			 const struct apitrace_rendered *rendered)
{
	bool profiled = fps_is_profiled(facts);
	const char *frames = arena_printf(&summary->arena, "%" PRIu64, rendered->frames);
	const char *id = apitrace_trailer_value(facts, "TRACE_ID");
	const char *hash = apitrace_trailer_value(facts, "TRACE_SHA256");
	run_summary_add_metric(run, (struct metric){ "fps", "fps", true, rendered->fps, profiled });
	run_summary_add_trait(run, (struct trait){ "frame count", frames });
	if (!text_is_empty(hash))
		run_summary_add_trait(
			run, (struct trait){ "trace hash", arena_printf(&summary->arena, "%.*s",
									TRAIT_HASH_DIGITS, hash) });
	if (!text_is_empty(id))
		run_summary_add_trait(
			run, (struct trait){ "trace ID", arena_strdup(&summary->arena, id) });
}

struct error *apitrace_summarise(struct input *input, struct summary *summary)
{
	AUTO(apitrace_scan) *scan = apitrace_scan_create(input, NULL);
	CLEANUP(stream_deinit) struct summary_stream stream = { 0 };
	(void)ARRAY_PUSH(stream.runs, stream.run_count);
	struct apitrace_event event;
	do {
		TRY(apitrace_scan_next(scan, &event));
		TRY(error_prefix(take_event(&stream, &event), "%s", input_name(input)));
	} while (event.kind != APITRACE_END);
	const struct apitrace_facts *facts = apitrace_scan_facts(scan);
	TRY(error_prefix(settle_doubts(&stream, facts), "%s", input_name(input)));

	for (size_t i = 0; i < stream.run_count; i++) {
		bool ended = i < facts->rendered_count;
		if (!ended && !stream.runs[i].name_count)
			break;
		struct run_summary *run = summary_add_run(summary);
		run->complete = ended && facts->complete;
		if (ended)
			add_rendered(summary, run, facts, &facts->rendered[i]);
		fill_run(run, &stream.runs[i], apitrace_scan_names(scan));
	}
	const char *command = apitrace_trailer_value(facts, "CMD");
	if (command)
		summary->command = arena_strdup(&summary->arena, command);
	strlist_add_all(&summary->warnings, &facts->warnings);
	return NULL;
}
