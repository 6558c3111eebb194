/* Run summaries from one scan. Each Rendered line ends a run. */
#include "measures/summarise.h"

#include "base/text.h"
#include "formats/apitrace/scan.h"
#include "measures/frames/frame_stats.h"
#include "measures/gl/call_totals.h"

#include <inttypes.h>

struct streamed_run {
	struct call_total *calls; /* by name */
	size_t name_count;
	size_t end_frame;
	int64_t implausible_rows;
};

/* A GPU time that only the end of the file can judge. */
struct doubt {
	size_t run, frame;
	uint32_t name;
	int64_t gpu_start, gpu_ns;
};

/* When each frame ends on one clock. The frames past the count have no end. */
struct frame_ends {
	int64_t *ns;
	size_t count;
	bool measured; /* the clock, in any row */
};

/* A name that no call has: the row is one of a table of frames. */
#define WHOLE_FRAME UINT32_MAX

struct summary_stream {
	struct streamed_run *runs; /* the last one is open */
	size_t run_count;
	struct doubt *doubts;
	size_t doubt_count;
	int64_t largest_start;
	size_t frames, table_frames;
	int64_t open_end_ns[CLOCKS]; /* of the calls since the last frame's end */
	struct frame_ends of_calls[CLOCKS], of_table[CLOCKS], finished;
	struct frame_ends durations[CLOCKS]; /* of a table of frames, in place of ends */
	double magnitude_ns;
};

static void stream_deinit(struct summary_stream *stream)
{
	for (size_t i = 0; i < stream->run_count; i++)
		free(stream->runs[i].calls);
	for (enum clock clock = CPU; clock < CLOCKS; clock++) {
		free(stream->of_calls[clock].ns);
		free(stream->of_table[clock].ns);
		free(stream->durations[clock].ns);
	}
	free(stream->finished.ns);
	free(stream->runs);
	free(stream->doubts);
}

static void raise_end(struct frame_ends *ends, size_t frame, int64_t end_ns)
{
	while (end_ns > 0 && frame >= ends->count)
		(void)ARRAY_PUSH(ends->ns, ends->count);
	if (end_ns > 0)
		ends->ns[frame] = MAX(ends->ns[frame], end_ns);
}

static struct error *add_time(struct summary_stream *stream, struct clock_total *total, int64_t ns)
{
	stream->magnitude_ns += fabs((double)ns);
	if (stream->magnitude_ns > MAX_SUM_NS)
		return sums_too_large();
	clock_total_add(total, ns);
	return NULL;
}

static inline struct error *add_call_time(struct summary_stream *stream, struct call_total *call,
					  enum clock clock, int64_t start_ns, int64_t ns)
{
	stream->of_calls[clock].measured = true;
	stream->open_end_ns[clock] = MAX(stream->open_end_ns[clock], call_end_ns(start_ns, ns));
	return add_time(stream, &call->clocks[clock], ns);
}

static struct error *add_row(struct summary_stream *stream, struct streamed_run *run,
			     const struct apitrace_row *row)
{
	while (row->name >= run->name_count)
		(void)ARRAY_PUSH(run->calls, run->name_count);
	struct call_total *call = &run->calls[row->name];
	call->count++;
	stream->largest_start = MAX(stream->largest_start, MAX(row->cpu_start, row->gpu_start));
	if (apitrace_row_has_cpu(row))
		TRY(add_call_time(stream, call, CPU, row->cpu_start, row->cpu_ns));
	if (row->gpu_ns < 0 || row->gpu_ns > stream->largest_start)
		*ARRAY_PUSH(stream->doubts, stream->doubt_count) =
			(struct doubt){ stream->run_count - 1, stream->frames, row->name,
					row->gpu_start, row->gpu_ns };
	else if (apitrace_row_has_gpu(row))
		TRY(add_call_time(stream, call, GPU, row->gpu_start, row->gpu_ns));
	return NULL;
}

static void end_frame(struct summary_stream *stream)
{
	enum clock best = stream->of_calls[CPU].measured ? CPU : GPU;
	raise_end(&stream->of_calls[best], stream->frames++, stream->open_end_ns[best]);
	stream->open_end_ns[CPU] = stream->open_end_ns[GPU] = 0;
}

static void add_table_row(struct summary_stream *stream, const struct apitrace_row *row)
{
	size_t frame = stream->table_frames++;
	stream->of_table[CPU].measured |= row->cpu_start != 0;
	raise_end(&stream->of_table[CPU], frame, call_end_ns(row->cpu_start, row->cpu_ns));
	raise_end(&stream->durations[CPU], frame, row->cpu_ns);
	*ARRAY_PUSH(stream->doubts, stream->doubt_count) =
		(struct doubt){ 0, frame, WHOLE_FRAME, row->gpu_start, row->gpu_ns };
}

static struct error *take_event(struct summary_stream *stream, const struct apitrace_event *event)
{
	struct streamed_run *run = &stream->runs[stream->run_count - 1];
	if (event->kind == APITRACE_ROWS) {
		for (size_t i = 0; i < event->count; i++)
			TRY(add_row(stream, run, &event->rows[i]));
	} else if (event->kind == APITRACE_FRAME_END) {
		end_frame(stream);
	} else if (event->kind == APITRACE_FRAME_FINISHED && stream->frames) {
		raise_end(&stream->finished, stream->frames - 1, event->finished_ns);
	} else if (event->kind == APITRACE_FRAME_METRICS) {
		add_table_row(stream, event->rows);
	} else if (event->kind == APITRACE_RENDERED) {
		run->end_frame = stream->frames;
		(void)ARRAY_PUSH(stream->runs, stream->run_count);
	}
	return NULL;
}

static struct error *settle_doubts(struct summary_stream *stream,
				   const struct apitrace_facts *facts)
{
	for (size_t i = 0; i < stream->doubt_count; i++) {
		const struct doubt *doubt = &stream->doubts[i];
		struct streamed_run *run = &stream->runs[doubt->run];
		bool of_call = doubt->name != WHOLE_FRAME;
		if (!apitrace_gpu_is_plausible(facts, doubt->gpu_ns)) {
			run->implausible_rows += of_call;
			continue;
		}
		struct frame_ends *ends = of_call ? &stream->of_calls[GPU] : &stream->of_table[GPU];
		ends->measured |= of_call || doubt->gpu_start;
		raise_end(ends, doubt->frame, call_end_ns(doubt->gpu_start, doubt->gpu_ns));
		if (of_call)
			TRY(add_time(stream, &run->calls[doubt->name].clocks[GPU], doubt->gpu_ns));
		else
			raise_end(&stream->durations[GPU], doubt->frame, doubt->gpu_ns);
	}
	return NULL;
}

static void fill_run(struct run_summary *run, struct streamed_run *from, struct apitrace_scan *scan,
		     const char *file)
{
	struct call_totals totals = { .names = apitrace_scan_names(scan),
				      .calls = from->calls,
				      .count = from->name_count };
	call_totals_sum(&totals);
	for (enum clock clock = CPU; clock < CLOCKS; clock++) {
		if (!totals.all.clocks[clock].samples)
			continue;
		if (clock == GPU && !totals.all.clocks[GPU].total_ns) {
			apitrace_facts_warn_of_no_gpu_timer(apitrace_scan_facts(scan), file);
			continue;
		}
		run_summary_add_time(run, clock == CPU ? "cpu_total_ns" : "gpu_total_ns",
				     totals.all.clocks[clock].total_ns);
		*ARRAY_PUSH(run->breakdowns, run->breakdown_count) =
			call_totals_breakdown(&totals, clock);
	}

	run_summary_add_loss(run, (struct loss){ "implausible_gpu_rows", from->implausible_rows,
						 .is_routine = true });
}

/* The frames of all runs, timed one run after the other. */
struct frame_walk {
	struct frame_timer timer;
	struct frame_ends *ends;
	size_t next;
};

static struct frame_walk start_frames(struct summary_stream *stream)
{
	struct frame_ends *ends[CLOCKS];
	for (enum clock clock = CPU; clock < CLOCKS; clock++)
		ends[clock] = stream->of_calls[clock].measured ? &stream->of_calls[clock]
							       : &stream->of_table[clock];
	struct frame_timer timer = frame_timer_start((struct frame_evidence){
		stream->finished.count && stream->finished.ns[0],
		{ ends[CPU]->measured, ends[GPU]->measured },
		{ stream->durations[CPU].count, stream->durations[GPU].count },
	});
	if (frame_clock_is_duration(timer.clock))
		return (struct frame_walk){
			timer, &stream->durations[timer.clock == FRAME_CLOCK_GPU_DURATION]
		};
	return (struct frame_walk){ timer, timer.clock == FRAME_CLOCK_FINISH
						   ? &stream->finished
						   : ends[timer.clock == FRAME_CLOCK_GPU_SPAN] };
}

/* The times take the place of the ends. */
static void add_frames(struct frame_walk *walk, size_t end_frame, struct run_summary *run)
{
	int64_t *ns = walk->ends->ns;
	size_t count = 0;
	if (!frame_clock_is_span(walk->timer.clock)) /* the time between two runs is no frame */
		walk->timer.mark_ns = 0;
	for (; walk->next < MIN(end_frame, walk->ends->count); walk->next++) {
		ns[count] = frame_timer_next(&walk->timer, ns[walk->next]);
		count += ns[count] != UNMEASURED;
	}
	frame_times_summarise(ns, count, run);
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
	const char *frames = arena_printf(&summary->arena, "%" PRIu64, rendered->frames);
	const char *id = apitrace_trailer_value(facts, "TRACE_ID");
	const char *hash = apitrace_trailer_value(facts, "TRACE_SHA256");
	run_summary_add_metric(
		run, (struct metric){ "fps", "fps", true, rendered->fps, fps_is_profiled(facts) });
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

	struct frame_walk frames = start_frames(&stream);
	for (size_t i = 0; i < stream.run_count; i++) {
		bool ended = i < facts->rendered_count;
		if (!ended && !stream.runs[i].name_count)
			break;
		struct run_summary *run = summary_add_run(summary);
		run->complete = ended && facts->complete;
		if (ended)
			add_rendered(summary, run, facts, &facts->rendered[i]);
		fill_run(run, &stream.runs[i], scan, input_name(input));
		/* A table of frames is of the last run. */
		bool takes_rest = !ended || (!stream.frames && i + 1 == facts->rendered_count);
		add_frames(&frames, takes_rest ? facts->frames : stream.runs[i].end_frame, run);
	}
	const char *command = apitrace_trailer_value(facts, "CMD");
	if (command)
		summary->command = arena_strdup(&summary->arena, command);
	strlist_add_all(&summary->warnings, &facts->warnings);
	return NULL;
}
